// What a Tensor holds if it stands for a sequence, or for an optional value that is empty.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tercet/tensor.hpp"

namespace tercet {

/// It has the first `count` of `room`. Longer sequences that were made of it may share that, so a
/// loop appends in constant time. Only one thread may, and so each run has its own.
struct Container {
  std::shared_ptr<std::vector<Tensor>> room;  ///< Null if it is none.
  std::size_t count = 0;
};

inline bool is_container(const Tensor& value) { return value.is_sequence() || value.is_none(); }

/// Until the next call of appended(). Throws unless it is a sequence.
std::span<const Tensor> items_in(const Tensor& sequence);

Tensor appended(const Tensor& sequence, const Tensor& item);

/// Its items, nothing, or the tensor itself.
std::span<const Tensor> tensors_in(const Tensor& value);

/// The same kind of value, with what `change` makes of each of tensors_in().
template <class Change>
Tensor with_tensors(const Tensor& value, const Change& change) {
  if (!value.is_sequence()) return value.is_none() ? value : change(value);
  std::vector<Tensor> items = value.items();
  for (Tensor& item : items) item = change(item);
  return Tensor::sequence(std::move(items), value.type());
}

/// "a sequence", "none" or "float32[2, 3]".
std::string kind_of(const Tensor& value);

}  // namespace tercet
