#include "scheduler/compiling/signature.hpp"

#include <algorithm>

#include "core/ir/extent_folding.hpp"
#include "core/tensor/container.hpp"
#include "core/tensor/types.hpp"
#include "scheduler/running/ports.hpp"

namespace tercet {
namespace {

// Calls `visit` with each extent of the signature and the request's number for it. False if the two
// differ in more than their numbers.
template <class Visitor>
bool pair_up(const Signature& signature, const RunValues& values, const Backend& device,
             const Visitor& visit) {
  for (const auto& [value, view, outer_axis] : signature.inputs) {
    if (!values[value].defined() || is_container(values[value])) return false;
    const View given = planned_view(values[value], device);
    if (given.type != view.type || given.rank() != view.rank() ||
        outer_axis_of(given) != outer_axis)
      return false;
    for (int axis = 0; axis < view.rank(); ++axis) {
      visit(view.shape[axis], given.shape[axis]);
      if (!outer_axis) visit(view.strides[axis], given.strides[axis]);
    }
    visit(view.offset, given.offset);
  }
  for (const auto& [value, example, elements] : signature.known) {
    const Tensor& given = values[value];
    if (!values.is_known(value) || given.info() != example.info()) return false;
    if (elements.empty() && !same_contents(given, example)) return false;
    const std::vector<Extent> numbers = elements.empty() ? elements : integers_in(given);
    for (std::size_t i = 0; i < numbers.size(); ++i) visit(elements[i], numbers[i].example());
  }
  return std::ranges::none_of(signature.absent, [&](int value) { return values[value].defined(); });
}

void note_contents(InputHistory::Variation& variation, const Tensor& before, const Tensor& now) {
  if (!before.defined() || !now.defined() || same_contents(before, now)) return;
  if (before.info() != now.info() || !kOrdered.contains(now.type()))
    return variation.elements.clear();
  const std::vector<Extent> earlier = integers_in(before);
  const std::vector<Extent> later = integers_in(now);
  variation.elements.resize(later.size());
  for (std::size_t i = 0; i < later.size(); ++i) {
    if (earlier[i] != later[i]) variation.elements[i] = true;
  }
}

}  // namespace

// A symbol may stand in several places, so all are set before any is compared.
bool Signature::match(const RunValues& values, const Backend& device, ExtentValues& extents) const {
  bool agrees = true;
  return pair_up(*this, values, device,
                 [&](Extent extent, std::int64_t number) { extents.set(extent, number); }) &&
         pair_up(
             *this, values, device,
             [&](Extent extent, std::int64_t number) { agrees &= extents(extent) == number; }) &&
         agrees;
}

void Signature::gather_inputs(const RunValues& values, std::vector<Tensor>& tensors) const {
  tensors.clear();
  for (const Input& input : inputs) tensors.push_back(values[input.value]);
}

const InputHistory::Variation& InputHistory::note(int value, const View& view,
                                                  const Tensor& contents) {
  Seen& seen = seen_.try_emplace(value, Seen{view, contents}).first->second;
  for (int axis = 0; axis < std::min(view.rank(), seen.view.rank()); ++axis) {
    if (view.shape[axis] != seen.view.shape[axis]) seen.variation.axes.set(axis);
  }
  seen.variation.strides |= view != seen.view;
  note_contents(seen.variation, seen.contents, contents);
  seen.view = view;
  if (contents.defined()) seen.contents = contents;
  return seen.variation;
}

// Numbers that are equal in the example are one symbol, as the lengths of a text and of its mask
// should be. If that was chance, the first request in which they differ has the stage compiled
// again.
Extent SignatureBuilder::extent_for(std::int64_t example, bool varies) {
  if (!varies || (example >= -1 && example <= 1)) return example;
  const auto [known, is_new] = by_example_.try_emplace(example);
  if (is_new) known->second = symbols_.add_symbol(example);
  return known->second;
}

bool SignatureBuilder::is_declared_dynamic(int value, int axis) const {
  const auto* input = std::get_if<Value::Input>(&graph_.program.values[value].source);
  if (input == nullptr) return false;
  const std::optional<Dims>& shape = graph_.inputs[input->number].shape;
  return shape && (*shape)[axis] == kDynamic;
}

const Signature::Known& SignatureBuilder::add_known(int value, const Tensor& contents) {
  const InputHistory::Variation& variation =
      history_.note(value, View::dense(contents.info()), contents);
  std::vector<Extent> elements =
      variation.elements.empty() ? std::vector<Extent>() : integers_in(contents);
  for (std::size_t i = 0; i < std::min(elements.size(), variation.elements.size()); ++i)
    elements[i] = extent_for(elements[i].example(), variation.elements[i]);
  return signature_.known.emplace_back(Signature::Known{value, contents, std::move(elements)});
}

const Signature::Input& SignatureBuilder::add_input(int value, const Tensor& tensor) {
  const View example = planned_view(tensor, device_);
  const InputHistory::Variation& variation = history_.note(value, example, {});
  SymbolicView view = symbolic(example);
  for (int axis = 0; axis < example.rank(); ++axis)
    view.shape[axis] =
        extent_for(example.shape[axis], variation.axes[axis] || is_declared_dynamic(value, axis));
  const std::optional<int> outer_axis = outer_axis_of(example);
  if (outer_axis == 0) {
    view = SymbolicView::dense(view.info());
  } else if (outer_axis) {
    const SymbolicView in_memory =
        SymbolicView::dense(permuted(view, axis_to_front(*outer_axis, view.rank())).info());
    view = permuted(in_memory, front_to_axis(*outer_axis, view.rank()));
  } else if (variation.strides || !view.shape.is_fixed()) {
    for (Extent& stride : view.strides) stride = extent_for(stride.example(), true);
    view.offset = extent_for(example.offset, true);
  }
  return signature_.inputs.emplace_back(Signature::Input{value, view, outer_axis});
}

}  // namespace tercet
