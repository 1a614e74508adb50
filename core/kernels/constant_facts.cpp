#include "core/kernels/constant_facts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "core/tensor/types.hpp"

namespace tercet {
namespace {

// More than any layer has channels.
constexpr std::int64_t kMostExaminedElements = 1 << 18;

// What lies in the view's gaps can only make the facts weaker.
template <class T>
std::vector<T> elements_within(const Buffer& buffer, Footprint span) {
  std::vector<T> values(span.size());
  std::memcpy(values.data(), buffer.host_data() + span.begin * sizeof(T), span.size() * sizeof(T));
  return values;
}

}  // namespace

ConstantFacts facts_of(const Buffer& buffer, const View& view) {
  const Footprint span = footprint(view);
  if (span.size() == 0 || span.size() > kMostExaminedElements) return {};
  if (view.type == DataType::Float) {
    return {.is_finite = std::ranges::all_of(elements_within<float>(buffer, span),
                                             [](float x) { return std::isfinite(x); })};
  }
  if (view.type == DataType::Int32) {
    const auto [low, high] = std::ranges::minmax(elements_within<std::int32_t>(buffer, span));
    const auto largest =
        static_cast<std::uint64_t>(std::max<std::int64_t>(-std::int64_t{low}, high));
    return {.magnitude_bound = static_cast<std::int64_t>(std::bit_ceil(largest))};
  }
  if (size_of(view.type) != 1) return {};
  const auto [low, high] = std::ranges::minmax(elements_within<std::uint8_t>(buffer, span));
  return {.uniform_byte = low == high ? std::optional(low) : std::nullopt};
}

std::optional<std::uint64_t> uniform_bits(const Buffer& buffer, const View& view) {
  if (!kVectorTypes.contains(view.type) || footprint(view).size() != 1) return std::nullopt;
  std::uint64_t bits = 0;
  std::memcpy(&bits, buffer.host_data() + view.offset * size_of(view.type), size_of(view.type));
  return view.type == DataType::Bool ? std::min<std::uint64_t>(bits, 1) : bits;
}

}  // namespace tercet
