// A job's commands as plain data. An equal script needs no recording: its command buffer is
// replayed.
#pragma once

#include <cstdint>
#include <vector>

#include "vulkan/pipeline.hpp"

namespace tercet::vulkan {

struct BufferRange {
  VkBuffer buffer{};
  VkDeviceSize offset = 0;
  VkDeviceSize bytes = 0;
  std::uint64_t owner = 0;  ///< The serial number of its Memory, or 0 if it is the job's own.
  bool is_written = true;

  bool conflicts_with(const BufferRange& other) const {
    return (is_written || other.is_written) && buffer == other.buffer &&
           offset < other.offset + other.bytes && other.offset < offset + bytes;
  }

  friend bool operator==(const BufferRange&, const BufferRange&) = default;
};

/// A dispatch, whose first range holds its parameters, or a copy from one range to the next.
struct Command {
  const Pipeline* pipeline = nullptr;  ///< Null for a copy. It lives only as long as the job.
  std::uint64_t pipeline_number = 0;
  std::size_t range_count = 0;
  std::uint32_t group_count = 0;
  bool follows_barrier = false;
  bool is_stamped = false;

  friend bool operator==(const Command&, const Command&) = default;
};

struct Script {
  std::vector<Command> commands;
  std::vector<BufferRange> ranges;  ///< Of each command in turn, like the next.
  std::vector<std::uint32_t> pushed;

  /// Keeps the memory.
  void clear() {
    commands.clear();
    ranges.clear();
    pushed.clear();
  }

  friend bool operator==(const Script&, const Script&) = default;
};

}  // namespace tercet::vulkan
