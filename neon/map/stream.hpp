// Writing past the caches. An ordinary store on x86 first reads the line that it overwrites, which
// is a third of a large map's traffic. Arm's cores notice a run of whole lines by themselves.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tercet::neon {

#if defined(__x86_64__)
inline constexpr bool kStreamingHelps = true;
#else
inline constexpr bool kStreamingHelps = false;
#endif

/// memcpy, with such stores. Other threads may not see them before finish_streaming().
void stream_bytes(const std::byte* from, std::byte* to, std::int64_t bytes);
void finish_streaming();

}  // namespace tercet::neon
