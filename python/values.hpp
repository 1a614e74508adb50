// A model's inputs and outputs: a sequence is a list, and an empty optional value is None.
#pragma once

#include <algorithm>

#include "python/bindings.hpp"

namespace tercet::python {

/// Null if the graph has no such input or weight.
inline const ValueInfo* input_named(std::string_view name, const Graph& graph) {
  for (const auto* declared : {&graph.inputs(), &graph.overridable_weights()}) {
    const auto input = std::ranges::find(*declared, name, &ValueInfo::name);
    if (input != declared->end()) return &*input;
  }
  return nullptr;
}

inline bool is_list(nb::handle object) {
  return nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object);
}

/// `declared` may be null.
template <class ToTensor>
Tensor value_from(nb::handle object, const ValueInfo* declared, const ToTensor& to_tensor) {
  if (object.is_none()) return Tensor::none();
  if (declared == nullptr || !declared->is_sequence || !is_list(object)) return to_tensor(object);
  std::vector<Tensor> items;
  for (const nb::handle item : object) items.push_back(to_tensor(item));
  return Tensor::sequence(std::move(items));
}

template <class FromTensor>
nb::object object_for(const Tensor& value, const FromTensor& from_tensor) {
  if (value.is_none()) return nb::none();
  if (!value.is_sequence()) return from_tensor(value);
  nb::list items;
  for (const Tensor& item : value.items()) items.append(from_tensor(item));
  return items;
}

}  // namespace tercet::python
