// Host memory of a huge page or more. The system must clear each page that it hands out, which
// takes longer than most kernels that fill it, so a few released blocks are kept for reuse.
#pragma once

#include <cstddef>

namespace tercet {

inline constexpr std::size_t kLargeBlockBytes = std::size_t{2} << 20;

/// Null if there is no memory. If no kept block fits, all are freed first, so they never add to the
/// peak of large blocks.
std::byte* allocate_large_block(std::size_t bytes);

/// The system may take back the pages of kept blocks whenever it needs them, but for the latest if
/// it has at most 64 MiB.
void release_large_block(std::byte* block, std::size_t bytes) noexcept;

}  // namespace tercet
