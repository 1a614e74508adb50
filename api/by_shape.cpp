#include "api/by_shape.hpp"

#include "core/base/fail.hpp"
#include "core/graph/tape.hpp"

namespace tercet {

Tensor by_shape(std::string name, const std::vector<Tensor>& inputs,
                std::function<Tensor(const std::vector<Tensor>&)> function) {
  Tape* tape = nullptr;
  for (const Tensor& input : inputs) {
    if (input.layout() != Layout::Strided) return function(inputs);
    if (tape == nullptr && input.defined()) tape = Internal::state(input).tape.get();
  }
  if (tape == nullptr) return function(inputs);
  return tape->record(Tape::Deferred{std::move(name), std::move(function)}, inputs);
}

Tensor layer_by_shape(const char* name, const std::vector<Tensor>& inputs,
                      std::function<Tensor(const std::vector<Tensor>&)> function) {
  return by_shape(name, inputs,
                  [name, function = std::move(function)](const std::vector<Tensor>& in) {
                    return in_context([name] { return name; }, [&] { return function(in); });
                  });
}

}  // namespace tercet
