// Laying out a kernel's scratch memory.
#pragma once

#include <cstdint>

#include "core/tensor/buffer.hpp"

namespace tercet::neon {

/// `bytes` rounded up, so that what follows them is aligned as scratch memory is.
constexpr std::int64_t aligned_size(std::int64_t bytes) {
  constexpr auto kAlignment = static_cast<std::int64_t>(kHostAlignment);
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

}  // namespace tercet::neon
