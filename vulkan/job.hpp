// A slot of the ring of jobs: the script that is being written, its parameters and fence, and the
// latest recordings.
#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "vulkan/block.hpp"
#include "vulkan/group_counters.hpp"
#include "vulkan/recording.hpp"

namespace tercet::vulkan {

class Job {
 public:
  static constexpr std::size_t kStagingBytes = std::size_t{8} << 20;

  explicit Job(ContextPtr context);

  /// The previous job must have finished.
  void begin();
  /// A command runs beside the earlier ones, unless it is stamped or one of the two writes bytes
  /// that the other uses. These return whether it needed a barrier. `position` counts the job's
  /// dispatches, and `tensors` are those of dispatch.bindings.
  bool dispatch(std::size_t position, const GpuDispatch& dispatch,
                std::span<const BufferRange> tensors, bool is_stamped);
  bool copy(BufferRange from, const BufferRange& to);
  /// Returns whether it had been recorded before.
  bool submit();

  bool has_finished() const;
  void wait() const;
  /// Waits if it was submitted, and ignores failure.
  void drain() const noexcept;
  std::optional<Timestamps> timestamps(std::size_t position) const;

  std::uint32_t take_finished_groups() { return counters_.take_total(); }

  /// Memory for the job's copies, which is allocated on first use.
  const Block& staging();
  std::size_t staging_left() const { return kStagingBytes - staging_used_; }
  /// The offset in staging() of `bytes` bytes, at most staging_left().
  std::size_t take_staging(std::size_t bytes);

 private:
  bool add(Command command, std::span<const BufferRange> ranges);

  ContextPtr context_;
  const Instance& vk_;
  Block parameters_;
  GroupCounters counters_;
  std::optional<Block> staging_;
  std::size_t staging_used_ = 0;
  Handle<VkFence> fence_;
  bool is_submitted_ = false;
  std::unique_ptr<Stopwatch> stopwatch_;
  Script script_;
  std::size_t first_unordered_ = 0;  // Of its ranges: those from here on follow the last barrier.
  std::vector<BufferRange> ranges_;  // A member, so that a dispatch allocates nothing.
  std::list<Recording> recordings_;  // The latest comes first.
};

}  // namespace tercet::vulkan
