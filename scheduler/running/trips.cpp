#include "scheduler/running/trips.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "core/tensor/container.hpp"
#include "scheduler/direct.hpp"

namespace tercet {
namespace {

Tensor viewed_as(const Tensor& tensor, const View& view) {
  const TensorState& state = Internal::state(tensor);
  return Internal::tensor({view, state.backend, state.buffer});
}

Tensor row_of(const Tensor& rows, std::int64_t number) {
  const View& view = Internal::state(rows).view;
  return viewed_as(rows,
                   {view.type, view.shape.slice(1, view.rank()), view.strides.slice(1, view.rank()),
                    view.offset + number * view.strides[0]});
}

View with_axis_moved(const View& view, int from, int to) {
  std::vector<std::int64_t> order(view.rank());
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return permuted(view, Dims(order));
}

// The first `count` rows, in the order of the trips.
View in_trip_order(const View& rows, std::int64_t count, bool is_backward) {
  return is_backward && count > 0 ? sliced(rows, 0, count - 1, count, -1)
                                  : sliced(rows, 0, 0, count);
}

TensorInfo rows_like(const TensorInfo& row, std::int64_t count) {
  TensorInfo rows{row.type, {count}};
  for (const std::int64_t extent : row.shape) rows.shape.push_back(extent);
  check_info(rows);
  return rows;
}

// Both are on one device, and `to` is contiguous.
void copy_into(const Tensor& from, const Tensor& to, const BackendPtr& cpu) {
  const TensorState& source = Internal::state(from);
  const TensorState& target = Internal::state(to);
  if (!target.backend->is_host() || !from.is_contiguous() || from.type() == DataType::String) {
    execute(Copy{}, {&from, 1}, to, cpu);
    return;
  }
  const std::size_t size = size_of(from.type());
  copy_bytes({*source.backend, source.buffer, source.view.offset * size},
             {*target.backend, target.buffer, target.view.offset * size}, byte_size(from.info()));
}

template <class T>
T number_in(const Tensor& tensor, DataType type, std::string_view name, const BackendPtr& cpu) {
  if (tensor.type() != type || tensor.size() != 1)
    reject("the {} is {}; it must be one {}", name, tensor.info(), type);
  const Tensor on_host = transfer(tensor, cpu);
  const TensorState& state = Internal::state(on_host);
  T number{};
  std::memcpy(&number, state.buffer->host_data() + state.view.offset * sizeof(T), sizeof(T));
  return number;
}

}  // namespace

void RowStack::push(const Tensor& row) {
  if (is_container(row)) reject("it is {}; only tensors can be stacked", kind_of(row));
  if (count_ > 0 && row.info() != row_of(room_, 0).info())
    reject("it is {} on trip {}, but was {} before", row.info(), count_, row_of(room_, 0).info());
  if (count_ == 0 || count_ == room_.shape()[0]) grow(row.info());
  copy_into(transfer(row, Internal::state(room_).backend), row_of(room_, count_++), targets_.cpu);
}

void RowStack::grow(const TensorInfo& row) {
  Tensor larger = allocate_tensor(rows_like(row, std::max(expected_, 2 * count_)),
                                  row.type == DataType::String ? targets_.cpu : targets_.device);
  if (count_ > 0) {
    copy_into(room_, viewed_as(larger, sliced(Internal::state(larger).view, 0, 0, count_)),
              targets_.cpu);
  }
  room_ = std::move(larger);
}

Tensor RowStack::whole(const Loop::Rows& rows) const {
  if (count_ == 0 && rows.declared_row.type == DataType::Undefined)
    reject("there is no trip, and the body declares no type for it");
  const Tensor all =
      count_ > 0 ? room_ : allocate_tensor(rows_like(rows.declared_row, 0), targets_.cpu);
  const View view = in_trip_order(Internal::state(all).view, count_, rows.is_backward);
  return viewed_as(all, with_axis_moved(view, 0, operators::resolve_axis(rows.axis, view.rank())));
}

Trips::Trips(const Regions& regions, int loop, Position after, RunValues& values,
             const Targets& targets)
    : regions_(regions),
      loop_(regions.graph().loops[loop]),
      values_(values),
      cpu_(targets.cpu),
      is_counter_read_(loop_.trip != kNoValue && regions.is_needed_from({loop, 0}, loop_.trip)),
      goes_on_(holds(loop_.first_condition)) {
  if (loop_.trip_limit != kNoValue)
    limit_ =
        number_in<std::int64_t>(value_of(loop_.trip_limit), DataType::Int64, "trip count", cpu_);
  for (const Loop::Carried& carried : loop_.carried) carried_.push_back(value_of(carried.first));
  take_scanned();
  // A limit that a condition cuts short may be huge.
  constexpr std::int64_t kFewTrips = 8;
  const std::int64_t expected = scanned_.empty() ? std::min(limit_, kFewTrips) : limit_;
  for (const Loop::Rows& stacked : loop_.stacked) {
    std::optional<RowStack>& stack = stacks_.emplace_back();
    if (stacked.whole != kNoValue && regions.is_needed_from(after, stacked.whole))
      stack.emplace(expected, targets);
  }
}

const Tensor& Trips::value_of(int value) const {
  const Tensor& constant = regions_.constant(value);
  return constant.defined() ? constant : values_[value];
}

bool Trips::holds(int condition) const {
  return condition == kNoValue ||
         number_in<std::uint8_t>(value_of(condition), DataType::Bool, "condition", cpu_) != 0;
}

void Trips::take_scanned() {
  for (const Loop::Rows& rows : loop_.scanned) {
    const Tensor& whole = value_of(rows.whole);
    const int axis = in_context([&] { return fmt::format("scan input {}", scanned_.size()); },
                                [&] { return operators::resolve_axis(rows.axis, whole.rank()); });
    const std::int64_t count = whole.shape()[axis];
    if (!scanned_.empty() && count != limit_)
      reject("scan input {} has {} rows, but the first has {}", scanned_.size(), count, limit_);
    limit_ = count;
    const View view = with_axis_moved(Internal::state(whole).view, axis, 0);
    const Tensor ordered = viewed_as(whole, in_trip_order(view, count, rows.is_backward));
    // A row with gaps could cost as much to move as the whole.
    const bool has_gaps = count > 0 && !row_of(ordered, 0).is_contiguous();
    scanned_.push_back(has_gaps ? packed_copy(ordered) : ordered);
  }
}

bool Trips::begin_next() {
  if (!goes_on_ || trip_ >= limit_) return false;
  if (is_counter_read_) {
    Tensor counter = allocate_tensor({DataType::Int64, loop_.trip_shape}, cpu_);
    std::memcpy(Internal::state(counter).buffer->host_data(), &trip_, sizeof trip_);
    values_.set(loop_.trip, std::move(counter));
  }
  for (std::size_t i = 0; i < carried_.size(); ++i)
    values_.set(loop_.carried[i].current, std::move(carried_[i]));
  for (std::size_t i = 0; i < scanned_.size(); ++i)
    values_.set(loop_.scanned[i].row, row_of(scanned_[i], trip_));
  return true;
}

void Trips::end_trip() {
  for (std::size_t i = 0; i < carried_.size(); ++i) carried_[i] = value_of(loop_.carried[i].next);
  for (std::size_t i = 0; i < stacks_.size(); ++i) {
    std::optional<RowStack>& stack = stacks_[i];
    if (!stack) continue;
    in_context([&] { return fmt::format("scan output {}", i); },
               [&] { stack->push(value_of(loop_.stacked[i].row)); });
  }
  goes_on_ = holds(loop_.next_condition);
  ++trip_;
}

void Trips::give_outputs() {
  for (std::size_t i = 0; i < carried_.size(); ++i) {
    if (loop_.carried[i].last != kNoValue)
      values_.set(loop_.carried[i].last, std::move(carried_[i]));
  }
  for (std::size_t i = 0; i < stacks_.size(); ++i) {
    const std::optional<RowStack>& stack = stacks_[i];
    if (!stack) continue;
    in_context([&] { return fmt::format("scan output {}", i); },
               [&] { values_.set(loop_.stacked[i].whole, stack->whole(loop_.stacked[i])); });
  }
}

}  // namespace tercet
