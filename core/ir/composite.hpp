// Operations that are defined in terms of operators: each of ONNX's, and the public functions whose
// steps depend on their inputs' shapes. A graph keeps them whole, as a definition and attributes.
#pragma once

#include <climits>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/attributes.hpp"

namespace tercet {

using Inputs = std::vector<Tensor>;

/// From a composite's operands to its results, written with the public functions. An operand that
/// is left out is undefined.
///
/// When a stage is compiled, it is called with symbolic tensors, and so records its operators. What
/// it derives from constants alone is computed on the spot. Tensor::shape(), size() and to_vector()
/// are always right there, but pin the stage to what they return; api/shapes.hpp has their symbolic
/// forms.
using Decomposition = std::function<std::vector<Tensor>(const Inputs&)>;

/// Of a composite with one result.
inline Decomposition one_output(std::function<Tensor(const Inputs&)> result_of) {
  return [result_of = std::move(result_of)](const Inputs& inputs) {
    return std::vector{result_of(inputs)};
  };
}

/// Where a result's extent depends on the operands' values, the device must finish counting before
/// the host can size the result. So the work up to each count is an operation of its own, and the
/// next takes its results.
struct DecompositionSteps {
  struct Count {
    Decomposition decomposition;
    int results;  ///< The next step may read the values of small ones.
  };

  DecompositionSteps(Decomposition last, std::vector<Count> counts = {})
      : counts(std::move(counts)), last(std::move(last)) {}

  std::vector<Count> counts;
  Decomposition last;
};

struct InputCount {
  static constexpr int kAny = INT_MAX;

  int required;  ///< With kAny, every input that is listed is required.
  int most;
};

/// Thrown by a decomposition whose sequence is too long to be compiled for each length. The run
/// then applies the node to its own tensors.
struct ListsManyItems : std::exception {};

struct Definition {
  std::string_view name;
  int since_opset;  ///< Before this ONNX lacked the operator, or meant something else by it.
  InputCount inputs;
  /// Reads and checks the attributes. The result must not refer to the reader.
  std::function<DecompositionSteps(AttributeReader&)> steps;
  /// Its operators on its first operand are recorded even if that is constant, for passes to match.
  bool is_never_folded = false;
  /// It takes GraphState::random_state, after the operands that its node lists.
  bool is_random = false;
  /// An operand may be a sequence or none.
  bool takes_containers = false;
  /// It computes on a sequence's items, where the others only list them.
  bool reads_items = false;
};

struct Composite {
  std::string name{};                      ///< As its author calls it.
  const Definition* definition = nullptr;  ///< Null if Tercet cannot run it.
  Attributes attributes{};
  std::int64_t opset = 0;
  std::size_t step = 0;       ///< Which of the definition's steps it is.
  std::string unsupported{};  ///< Why it has no definition.

  /// `results` are its operation's.
  Decomposition decomposition(std::span<const int> results = {}) const {
    AttributeReader reader(attributes, opset, results);
    DecompositionSteps all = definition->steps(reader);
    return std::move(step < all.counts.size() ? all.counts[step].decomposition : all.last);
  }
};

}  // namespace tercet
