#include "scheduler/running/caches.hpp"

#include <atomic>

#include "scheduler/direct.hpp"

namespace tercet {

struct Lineage {
  struct Room {
    BackendPtr backend;
    BufferPtr buffer;

    BufferRange from(std::size_t offset) const { return {*backend, buffer, offset}; }
  };

  /// Whether there is room to add to `old` bytes, and nobody has yet. If so, it is taken.
  bool try_to_take(std::size_t old, std::size_t wanted, const Backend& works_on,
                   const Backend& ends_on) const {
    return home.buffer && share_memory(*worker.backend, works_on) &&
           share_memory(*home.backend, ends_on) &&
           wanted <= std::min(worker.buffer->size(), home.buffer->size()) &&
           taken_bytes.compare_exchange_strong(old, wanted);
  }

  CacheSite site;
  // The same rows on both, and one buffer if they share memory. An ordinary tensor has neither.
  Room worker{};
  Room home{};
  mutable std::atomic<std::size_t> taken_bytes = 0;
};

namespace {

Tensor with_lineage(const Tensor& tensor, std::shared_ptr<const Lineage> lineage) {
  TensorState state = Internal::state(tensor);
  state.is_read_only = lineage->home.buffer != nullptr;
  state.lineage = std::move(lineage);
  return Internal::tensor(std::move(state));
}

Tensor rows_in(const Lineage::Room& room, const TensorInfo& info, int axis) {
  return Internal::tensor({dense_with_outer_axis(info, axis), room.backend, room.buffer});
}

// Growing by half each time copies a row twice on average.
Lineage::Room room_for(std::size_t bytes, const BackendPtr& backend) {
  return {backend, backend->allocate(bytes + bytes / 2)};
}

}  // namespace

Tensor with_axis_in_front(const Tensor& tensor, int axis) {
  const TensorState& state = Internal::state(tensor);
  return Internal::tensor(
      {permuted(state.view, axis_to_front(axis, tensor.rank())), state.backend, state.buffer});
}

Tensor as_cache_of(const CacheSite& site, const Tensor& output) {
  auto lineage = std::make_shared<Lineage>();
  lineage->site = site;
  return with_lineage(output, std::move(lineage));
}

std::optional<Tensor> returning_cache(const Tensor& input, const GraphState& graph, int value) {
  const std::shared_ptr<const Lineage>& lineage = Internal::state(input).lineage;
  if (!lineage || lineage->site.graph != &graph || lineage->site.value != value)
    return std::nullopt;
  if (lineage->home.buffer) return input;
  const int axis = lineage->site.axis;
  const Tensor rows = with_axis_in_front(input, axis);
  if (rows.is_contiguous()) return input;
  const Tensor packed = packed_copy(rows);
  return with_lineage(rows_in({Internal::state(packed).backend, Internal::state(packed).buffer},
                              input.info(), axis),
                      lineage);
}

bool has_returned_to(const CacheSite& site, const Tensor& input) {
  const std::shared_ptr<const Lineage>& lineage = Internal::state(input).lineage;
  return lineage && lineage->site == site;
}

CacheExtension::CacheExtension(const Tensor& past, const TensorInfo& present,
                               const BackendPtr& worker, const BackendPtr& home)
    : lineage_(Internal::state(past).lineage), past_(past.info()), present_(present) {
  const std::size_t old = byte_size(past_);
  const std::size_t wanted = byte_size(present_);
  if (lineage_->try_to_take(old, wanted, *worker, *home)) return;

  auto copy = std::make_shared<Lineage>();
  copy->site = lineage_->site;
  copy->taken_bytes = wanted;
  const auto copy_on = [&](const BackendPtr& backend) {
    const Lineage::Room given{Internal::state(past).backend, Internal::state(past).buffer};
    const bool is_there =
        lineage_->worker.buffer && share_memory(*lineage_->worker.backend, *backend);
    const Lineage::Room room = room_for(wanted, backend);
    copy_bytes((is_there ? lineage_->worker : given).from(0), room.from(0), old);
    return room;
  };
  copy->worker = copy_on(worker);
  copy->home =
      share_memory(*worker, *home) ? Lineage::Room{home, copy->worker.buffer} : copy_on(home);
  lineage_ = std::move(copy);
}

Tensor CacheExtension::past() const {
  return rows_in(lineage_->worker, past_, lineage_->site.axis);
}

Tensor CacheExtension::present() const {
  return with_axis_in_front(rows_in(lineage_->worker, present_, lineage_->site.axis),
                            lineage_->site.axis);
}

Tensor CacheExtension::deliver() const {
  const std::size_t old = byte_size(past_);
  if (lineage_->home.buffer != lineage_->worker.buffer)
    copy_bytes(lineage_->worker.from(old), lineage_->home.from(old), byte_size(present_) - old);
  return with_lineage(rows_in(lineage_->home, present_, lineage_->site.axis), lineage_);
}

}  // namespace tercet
