// A driver may give a new object the handle of one that was destroyed. These never repeat.
#pragma once

#include <atomic>
#include <cstdint>

namespace tercet::vulkan {

inline std::uint64_t next_serial_number() {
  static constinit std::atomic<std::uint64_t> last{0};
  return ++last;
}

}  // namespace tercet::vulkan
