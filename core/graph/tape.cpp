#include "core/graph/tape.hpp"

#include "core/base/fail.hpp"
#include "core/operators/definition.hpp"

namespace tercet {

Tensor Tape::add_input(int number, const TensorInfo& info) {
  check_info(info);
  return append({info, TapeEntry::Input{number}});
}

Tensor Tape::add_constant(const Tensor& value) { return append({value.info(), value}); }

Tensor Tape::record(const Operator& op, std::span<const Tensor> inputs) {
  const TensorInfo output = infer_output(op, infos_of(inputs));
  TapeEntry::Call call{op, {}, node_};
  for (const Tensor& input : inputs) call.operands.push_back(entry_of(input));
  return append({output, std::move(call)});
}

Tensor Tape::record(Deferred deferred, const std::vector<Tensor>& inputs) {
  if (!snapshot_) return deferred.function(inputs);
  const auto trial = std::make_shared<Tape>(nullptr);
  std::vector<Tensor> examples(inputs.size());
  TapeEntry::Call call{Copy{}, {}, node_};
  std::vector<int> places;  // Of the inputs that are defined, which alone are operands.
  for (int place = 0; place < std::ssize(inputs); ++place) {
    if (!inputs[place].defined()) continue;
    places.push_back(place);
    examples[place] = trial->add_input(place, inputs[place].info());
    call.operands.push_back(entry_of(inputs[place]));
  }
  const TensorInfo output = deferred.function(examples).info();
  deferred.function = [function = std::move(deferred.function), places,
                       count = inputs.size()](const std::vector<Tensor>& operands) {
    std::vector<Tensor> all(count);
    for (std::size_t i = 0; i < places.size(); ++i) all[places[i]] = operands[i];
    return function(all);
  };
  deferred_.emplace(static_cast<int>(entries_.size()), std::move(deferred));
  return append({output, std::move(call)});
}

Tensor Tape::read(int entry) const {
  expect_open();
  return reader_(entries_, entry);
}

int Tape::entry_of(const Tensor& tensor) {
  expect_open();
  const TensorState& state = Internal::state(tensor);
  if (state.tape.get() == this) return state.entry;
  if (state.tape) reject("a tensor from one Graph::capture was used in another");
  const Tensor value = snapshot_ ? snapshot_(tensor) : tensor;
  const auto [known, is_new] = constants_.try_emplace(&state);
  if (is_new ||
      (snapshot_ && !same_contents(value, std::get<Tensor>(entries_[known->second].source)))) {
    known->second = static_cast<int>(entries_.size());
    entries_.push_back({value.info(), value});
  }
  return known->second;
}

std::vector<TapeEntry> Tape::close() {
  is_open_ = false;
  constants_.clear();
  return std::move(entries_);
}

Tensor Tape::append(TapeEntry entry) {
  if (entries_.size() >= kMaxEntries)
    fail(ErrorCode::Unsupported, "the graph unfolds to more than the limit of {} operators",
         kMaxEntries);
  entries_.push_back(std::move(entry));
  return Internal::tensor({.view = View::dense(entries_.back().info),
                           .tape = shared_from_this(),
                           .entry = static_cast<int>(entries_.size()) - 1});
}

void Tape::expect_open() const {
  if (!is_open_) reject("a tensor from inside Graph::capture was used after the capture ended");
}

}  // namespace tercet
