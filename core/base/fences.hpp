// Telling AddressSanitizer which bytes of an allocation are no part of a buffer.
#pragma once

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#endif

#include <cstddef>

namespace tercet {

/// Of the `block_bytes` at `block`, only the `bytes` at `first` may be touched from now on.
inline void fence_around([[maybe_unused]] const std::byte* block,
                         [[maybe_unused]] std::size_t block_bytes,
                         [[maybe_unused]] const std::byte* first,
                         [[maybe_unused]] std::size_t bytes) {
#ifdef ASAN_POISON_MEMORY_REGION
  ASAN_POISON_MEMORY_REGION(block, block_bytes);
  ASAN_UNPOISON_MEMORY_REGION(first, bytes);
#endif
}

}  // namespace tercet
