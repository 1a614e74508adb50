#include "core/tensor/container.hpp"

#include "core/base/fail.hpp"
#include "core/tensor/handles.hpp"

namespace tercet {
namespace {

Tensor holding(Container container, DataType type) {
  return Internal::tensor(
      {.view = {type}, .container = std::make_shared<const Container>(std::move(container))});
}

// Returns the type of the sequence.
DataType checked_item(const Tensor& item, DataType type) {
  if (!item.defined() || is_container(item) || item.layout() != Layout::Strided)
    reject("an item is {}; a sequence holds only strided tensors", kind_of(item));
  if (type != DataType::Undefined && item.type() != type)
    fail(ErrorCode::InvalidType, "an item has type {}, but its sequence has {}", item.type(), type);
  return item.type();
}

}  // namespace

Tensor Tensor::sequence(std::vector<Tensor> items, DataType type) {
  for (const Tensor& item : items) type = checked_item(item, type);
  const std::size_t count = items.size();
  return holding({std::make_shared<std::vector<Tensor>>(std::move(items)), count}, type);
}

Tensor Tensor::none() { return holding({}, DataType::Undefined); }

bool Tensor::is_sequence() const { return state_ && state_->container && state_->container->room; }
bool Tensor::is_none() const { return state_ && state_->container && !state_->container->room; }

std::vector<Tensor> Tensor::items() const {
  const std::span<const Tensor> items = items_in(*this);
  return {items.begin(), items.end()};
}

std::span<const Tensor> items_in(const Tensor& sequence) {
  if (!sequence.is_sequence()) reject("a sequence is expected, but this is {}", kind_of(sequence));
  const Container& container = Internal::container(sequence);
  return std::span(*container.room).first(container.count);
}

Tensor appended(const Tensor& sequence, const Tensor& item) {
  const std::size_t count = items_in(sequence).size();
  const DataType type = checked_item(item, sequence.type());
  auto room = Internal::container(sequence).room;
  if (room->size() > count) room = std::make_shared<std::vector<Tensor>>(sequence.items());
  room->push_back(item);
  return holding({std::move(room), count + 1}, type);
}

std::span<const Tensor> tensors_in(const Tensor& value) {
  return value.is_sequence() ? items_in(value) : std::span(&value, value.is_none() ? 0 : 1);
}

std::string kind_of(const Tensor& value) {
  return value.is_sequence() ? "a sequence" : value.is_none() ? "none" : to_string(value.info());
}

}  // namespace tercet
