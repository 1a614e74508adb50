// Sequences and optional values. An optional that holds a value is just that value.
#include "composites/sequences.hpp"

#include <algorithm>

#include "composites/families.hpp"
#include "composites/layout.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/container.hpp"

namespace tercet::composites {
namespace {

// No constant is a container, so none of these is folded.
Definition on_containers(std::string_view name, int since_opset, InputCount inputs,
                         std::function<DecompositionSteps(AttributeReader&)> steps) {
  return {.name = name,
          .since_opset = since_opset,
          .inputs = inputs,
          .steps = std::move(steps),
          .is_never_folded = true,
          .takes_containers = true};
}

Definition on_containers(std::string_view name, int since_opset, InputCount inputs,
                         Tensor (*result_of)(const Inputs&)) {
  return on_containers(name, since_opset, inputs,
                       [result_of](AttributeReader&) { return one_output(result_of); });
}

// `last` is the highest position that is allowed, and that of one which is left out.
std::int64_t position_in(const Tensor& sequence, const Tensor& given, std::int64_t last) {
  const std::int64_t count = std::ssize(items_in(sequence));
  const std::int64_t position = given.defined() ? read_extent(given, "position").pinned() : last;
  if (position < -count || position > last)
    reject("position {} is out of range for a sequence of {}", position, count);
  return position < 0 ? position + count : position;
}

Tensor item_at(const Inputs& inputs) {
  const std::span<const Tensor> items = items_in(inputs[0]);
  return items[position_in(inputs[0], inputs[1], std::ssize(items) - 1)];
}

Tensor with_item(const Inputs& inputs) {
  const std::int64_t count = std::ssize(items_in(inputs[0]));
  const std::int64_t position = position_in(inputs[0], optional_input(inputs, 2), count);
  if (position == count) return appended(inputs[0], inputs[1]);
  std::vector<Tensor> items = inputs[0].items();
  items.insert(items.begin() + position, inputs[1]);
  return Tensor::sequence(std::move(items), inputs[0].type());
}

Tensor without_item(const Inputs& inputs) {
  std::vector<Tensor> items = inputs[0].items();
  items.erase(items.begin() +
              position_in(inputs[0], optional_input(inputs, 1), std::ssize(items) - 1));
  return Tensor::sequence(std::move(items), inputs[0].type());
}

Tensor length_of(const Inputs& inputs) { return tensor_of(items_in(inputs[0]).size()); }

Decomposition define_sequence_empty(AttributeReader& node) {
  return one_output([type = data_type_from(node.integer("dtype").value_or(1))](const Inputs&) {
    return Tensor::sequence({}, type);
  });
}

std::vector<Extent> parts_of_size(Extent extent, Extent size) {
  if (size < 1) reject("split is {}; a single size must be 1 or more", size);
  constexpr std::int64_t kMostCompiled = 64;
  const Extent needed = (extent + size - 1) / size;
  if (!needed.is_fixed() && needed > kMostCompiled) throw ListsManyItems();
  const std::int64_t count = needed.pinned();
  if (count > std::int64_t{Builder::kMaxValues})
    fail(ErrorCode::Unsupported, "it has {} parts, above the limit of {}", count,
         Builder::kMaxValues);
  std::vector<Extent> parts(count, size);
  if (count > 0) parts.back() = extent - size * (count - 1);
  return parts;
}

Decomposition define_split_to_sequence(AttributeReader& node) {
  const std::int64_t named_axis = node.integer("axis").value_or(0);
  return one_output([=, keeps_axis = node.flag("keepdims", true)](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    const Tensor sizes = optional_input(inputs, 1);
    const int axis = axis_within(named_axis, x.rank());
    Inputs items = split(
        x, axis,
        sizes.rank() > 0
            ? read_extents(sizes, "split")
            : parts_of_size(shape_of(x)[axis], sizes.defined() ? read_extent(sizes, "split") : 1));
    if (!keeps_axis && !sizes.defined()) {
      for (Tensor& item : items) item = squeeze(item, {axis});
    }
    return Tensor::sequence(std::move(items), x.type());
  });
}

Decomposition define_concat_from_sequence(AttributeReader& node) {
  const int axis = as_axis(required(node.integer("axis"), "axis"));
  return one_output([axis, is_new = node.flag("new_axis", false)](const Inputs& inputs) {
    Inputs parts = inputs[0].items();
    if (parts.empty()) reject("the sequence is empty");
    for (Tensor& part : parts) part = is_new ? unsqueeze(part, {axis}) : part;
    return concat(parts, axis);
  });
}

Decomposition define_sequence_map(AttributeReader& node) {
  node.ignore("body");
  return one_output([](const Inputs& inputs) {
    const std::size_t length = items_in(inputs[0]).size();
    for (const Tensor& other : inputs) {
      if (other.is_sequence() && items_in(other).size() != length)
        reject("its sequences have {} and {} items", length, items_in(other).size());
    }
    return length_of(inputs);
  });
}

Decomposition define_optional(AttributeReader& node) {
  node.ignore("type");
  return one_output(
      [](const Inputs& inputs) { return inputs.empty() ? Tensor::none() : inputs[0]; });
}

Tensor has_element(const Inputs& inputs) {
  return Tensor::from({!inputs.empty() && !inputs[0].is_none()}, {});
}

Tensor element_of(const Inputs& inputs) {
  if (inputs[0].is_none()) reject("the optional value is empty");
  return inputs[0];
}

}  // namespace

const Definition& mapped_item() {
  static const Definition definition = on_containers(
      "item", 0, {2, 2},
      +[](const Inputs& inputs) { return inputs[0].is_sequence() ? item_at(inputs) : inputs[0]; });
  return definition;
}

const Definition& untyped_sequence() {
  static const Definition definition = on_containers(
      "sequence", 0, {0, 0}, +[](const Inputs&) { return Tensor::sequence({}); });
  return definition;
}

Definitions sequence_operators() {
  Definition joining = on_containers("ConcatFromSequence", 11, {1, 1}, define_concat_from_sequence);
  joining.reads_items = true;
  return {
      on_containers("SequenceEmpty", 11, {0, 0}, define_sequence_empty),
      on_containers(
          "SequenceConstruct", 11, {1, InputCount::kAny},
          +[](const Inputs& inputs) { return Tensor::sequence(inputs); }),
      on_containers("SequenceAt", 11, {2, 2}, item_at),
      on_containers("SequenceInsert", 11, {2, 3}, with_item),
      on_containers("SequenceErase", 11, {1, 2}, without_item),
      on_containers("SequenceLength", 11, {1, 1}, length_of),
      on_containers("SequenceMap", 17, {1, InputCount::kAny}, define_sequence_map),
      {"SplitToSequence", 11, {1, 2}, define_split_to_sequence, /*is_never_folded=*/true},
      joining,
      on_containers("Optional", 15, {0, 1}, define_optional),
      on_containers("OptionalHasElement", 15, {0, 1}, has_element),
      on_containers("OptionalGetElement", 15, {1, 1}, element_of),
  };
}

}  // namespace tercet::composites
