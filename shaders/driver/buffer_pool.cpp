#include "shaders/driver/buffer_pool.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "core/base/fail.hpp"
#include "core/trace/recorder.hpp"

namespace tercet {

class BufferPool::PooledBuffer final : public Buffer {
 public:
  PooledBuffer(std::shared_ptr<BufferPool> pool, std::unique_ptr<GpuMemory> memory,
               std::size_t bytes)
      : Buffer(bytes),
        pool_(std::move(pool)),
        charge_(trace::Memory::Gpu, memory->is_callers ? 0 : bytes) {
    memory_.push_back(std::move(memory));
  }
  ~PooledBuffer() override { pool_->give_back(memory_); }

  const BufferPool* pool() const { return pool_.get(); }
  GpuMemory& memory() const { return *memory_.front(); }

 private:
  std::shared_ptr<BufferPool> pool_;
  trace::MemoryCharge charge_;
  Memories memory_;  // A list of one, so that the destructor allocates nothing.
};

std::size_t BufferPool::capacity_for(std::size_t bytes) {
  constexpr std::size_t kSmallestStep = 256;
  const std::size_t step = std::max(kSmallestStep, std::bit_floor(bytes) / 8);
  return (bytes + step - 1) / step * step;
}

BufferPtr BufferPool::make_buffer(std::unique_ptr<GpuMemory> memory, std::size_t bytes) {
  return std::make_shared<PooledBuffer>(shared_from_this(), std::move(memory), bytes);
}

GpuMemory& BufferPool::memory_of(const BufferPtr& buffer) const {
  const auto* pooled = dynamic_cast<const PooledBuffer*>(buffer.get());
  if (pooled == nullptr || pooled->pool() != this) {
    reject("a buffer is not on the device that was asked to use it");
  }
  return pooled->memory();
}

std::unique_ptr<GpuMemory> BufferPool::take(std::size_t capacity) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(idle_.begin(), idle_.end(),
                                  [&](const auto& memory) { return memory->capacity == capacity; });
  if (found == idle_.end()) return nullptr;
  std::unique_ptr<GpuMemory> memory = std::move(*found);
  idle_.erase(found);
  idle_bytes_ -= capacity;
  return memory;
}

std::size_t BufferPool::busy_bytes() const {
  const std::lock_guard lock(mutex_);
  return busy_bytes_;
}

void BufferPool::note_finished(JobNumber job) {
  const std::lock_guard lock(mutex_);
  finished_ = job;
  for (auto next = busy_.begin(); next != busy_.end();) {
    const auto memory = next++;
    if ((*memory)->last_use > job) continue;
    busy_bytes_ -= (*memory)->capacity;
    make_idle(busy_, memory);
  }
  trim(kMaxIdleBytes);
}

void BufferPool::free_idle() {
  const std::lock_guard lock(mutex_);
  trim(0);
}

void BufferPool::close() {
  note_finished(std::numeric_limits<JobNumber>::max());
  const std::lock_guard lock(mutex_);
  closed_ = true;
  trim(0);
}

void BufferPool::give_back(Memories& memories) {
  if (process_.is_inherited()) {
    // Freeing it would call the parent's driver.
    [[maybe_unused]] const GpuMemory* const kept_for_good = memories.front().release();
    return;
  }
  const std::lock_guard lock(mutex_);
  if (memories.front()->last_use > finished_) {
    busy_bytes_ += memories.front()->capacity;
    busy_.splice(busy_.end(), memories);
  } else {
    make_idle(memories, memories.begin());
    trim(closed_ ? 0 : kMaxIdleBytes);
  }
}

void BufferPool::make_idle(Memories& from, Memories::iterator memory) {
  if ((*memory)->is_callers) {
    from.erase(memory);
    return;
  }
  const std::size_t capacity = (*memory)->capacity;
  idle_bytes_ += capacity;
  // Memory too large to keep goes last, so that it does not push out all the rest.
  idle_.splice(capacity > kMaxIdleBytes ? idle_.end() : idle_.begin(), from, memory);
}

void BufferPool::trim(std::size_t max_bytes) {
  while (idle_bytes_ > max_bytes || idle_.size() > kMaxIdleCount) {
    idle_bytes_ -= idle_.back()->capacity;
    idle_.pop_back();
  }
}

}  // namespace tercet
