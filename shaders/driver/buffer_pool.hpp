// GPU memory whose buffer was released: kept while queued work uses it, then reused.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>

#include "core/base/forks.hpp"
#include "core/tensor/buffer.hpp"

namespace tercet {

/// Jobs are numbered from 1, in the order in which they run.
using JobNumber = std::uint64_t;

/// The memory behind one buffer. Each driver derives its own.
struct GpuMemory {
  virtual ~GpuMemory() = default;

  std::size_t capacity = 0;
  JobNumber last_use = 0;
  bool is_callers = false;  ///< The application's, and so never reused.
  bool is_read_only = false;
};

/// Safe to use from several threads.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  static constexpr std::size_t kMaxIdleBytes = std::size_t{256} << 20;
  static constexpr std::size_t kMaxIdleCount = 1024;

  /// Rounds up by at most an eighth, so that buffers of similar sizes can share memory.
  static std::size_t capacity_for(std::size_t bytes);

  /// A buffer whose memory comes to this pool when it is released.
  BufferPtr make_buffer(std::unique_ptr<GpuMemory> memory, std::size_t bytes);
  /// Throws unless `buffer` is from this pool.
  GpuMemory& memory_of(const BufferPtr& buffer) const;

  /// Memory that no unfinished job uses, or null.
  std::unique_ptr<GpuMemory> take(std::size_t capacity);
  /// The released memory that unfinished jobs still use.
  std::size_t busy_bytes() const;

  void note_finished(JobNumber job);
  void free_idle();
  /// Frees everything, now and as it is released. No job may be running.
  void close();

 private:
  class PooledBuffer;
  using Memories = std::list<std::unique_ptr<GpuMemory>>;

  void give_back(Memories& memories);
  void make_idle(Memories& from, Memories::iterator memory);
  void trim(std::size_t max_bytes);

  ProcessStamp process_;
  mutable std::mutex mutex_;
  Memories busy_;
  Memories idle_;  // The most recently used comes first.
  std::size_t busy_bytes_ = 0;
  std::size_t idle_bytes_ = 0;
  JobNumber finished_ = 0;
  bool closed_ = false;
};

}  // namespace tercet
