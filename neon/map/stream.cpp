#include "neon/map/stream.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/map/stream.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

void stream_vectors(const std::byte* from, std::byte* to, std::int64_t bytes) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr hn::ScalableTag<std::uint8_t> kTag;
  for (std::int64_t i = 0; i < bytes; i += hn::MaxLanes(kTag)) {
    hn::Stream(hn::LoadU(kTag, reinterpret_cast<const std::uint8_t*>(from + i)), kTag,
               reinterpret_cast<std::uint8_t*>(to + i));
  }
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(stream_vectors);

void stream_bytes(const std::byte* from, std::byte* to, std::int64_t bytes) {
  constexpr std::int64_t kCacheLine = 64;
  const auto head =
      std::min<std::int64_t>(bytes, (0 - reinterpret_cast<std::uintptr_t>(to)) % kCacheLine);
  const std::int64_t end = head + (bytes - head) / kCacheLine * kCacheLine;
  if (head > 0) std::memcpy(to, from, head);
  HWY_DYNAMIC_DISPATCH(stream_vectors)(from + head, to + head, end - head);
  if (end < bytes) std::memcpy(to + end, from + end, bytes - end);
}

void finish_streaming() { hwy::FlushStream(); }

}  // namespace tercet::neon
#endif
