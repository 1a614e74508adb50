#include "shaders/gemm/packing.hpp"

#include <fmt/core.h>

#include <cstring>

#include "shaders/launch/layout.hpp"

namespace tercet::shaders::gemm {
namespace {

// The axes from `axis` on. `from` and `to` lead to the first element of those.
void copy_elements(const View& source, const std::byte* from, const View& target, std::byte* to,
                   int axis) {
  const auto size = static_cast<std::int64_t>(size_of(source.type));
  for (std::int64_t i = 0; i < source.shape[axis]; ++i) {
    const std::byte* element = from + i * source.strides[axis] * size;
    std::byte* place = to + i * target.strides[axis] * size;
    if (axis + 1 < source.rank()) {
      copy_elements(source, element, target, place, axis + 1);
    } else {
      std::memcpy(place, element, size);
    }
  }
}

}  // namespace

std::optional<PackedFactor> pack_rows(int input, const BufferPtr& constant, const View& view,
                                      const GpuLimits& limits) {
  TensorInfo padded = view.info();
  padded.shape.back() = divide_up(padded.shape.back(), 4) * 4;
  // Rows a large power of two apart would all fall into a few sets of the cache.
  constexpr std::int64_t kCacheLineElements = 16;
  if (padded.shape.back() % (8 * kCacheLineElements) == 0)
    padded.shape.back() += kCacheLineElements;
  const std::size_t bytes = byte_size(padded);
  if (footprint(view).size() < view.size() || bytes > binding_range(limits) / 2)
    return std::nullopt;

  View packed = View::dense(padded);
  packed.shape = view.shape;
  const auto pack = [constant, view, packed, bytes] {
    BufferPtr buffer = allocate_host(bytes);
    std::memset(buffer->host_data(), 0, bytes);
    copy_elements(view, constant->host_data() + view.offset * size_of(view.type), packed,
                  buffer->host_data(), 0);
    return buffer;
  };
  const std::string form =
      fmt::format("padded rows of {} by {}", to_string(view.shape), to_string(view.strides));
  return PackedFactor{packed, {input, form, pack}};
}

}  // namespace tercet::shaders::gemm
