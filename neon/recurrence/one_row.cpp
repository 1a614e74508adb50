#include "neon/recurrence/one_row.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/recurrence/one_row.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

using recurrence::OneRowKernel;

template <class T, int kVectors = OneRowKernel::kPanelVectors>
void add_row_times_panel(const std::byte* row, const std::byte* panel, std::int64_t depth,
                         std::int64_t vectors, std::byte* sums) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors)
      return add_row_times_panel<T, kVectors - 1>(row, panel, depth, vectors, sums);
  }
  constexpr std::size_t kLanes = kVectorLanes<T>;
  const Tag<T> d;
  const auto* const factors = reinterpret_cast<const T*>(row);
  const auto* weights = reinterpret_cast<const T*>(panel);
  auto* const results = reinterpret_cast<T*>(sums);
  Vector<T> totals[kVectors];
#pragma GCC unroll 8
  for (int i = 0; i < kVectors; ++i) totals[i] = hn::LoadU(d, results + i * kLanes);
  for (std::int64_t k = 0; k < depth; ++k, weights += kVectors * kLanes) {
    const Vector<T> factor = hn::Set(d, factors[k]);
#pragma GCC unroll 8
    for (int i = 0; i < kVectors; ++i)
      totals[i] = hn::MulAdd(factor, hn::LoadU(d, weights + i * kLanes), totals[i]);
  }
#pragma GCC unroll 8
  for (int i = 0; i < kVectors; ++i) hn::StoreU(totals[i], d, results + i * kLanes);
}

OneRowKernel one_row_kernel_for(DataType type) {
  if (type == DataType::Double) return {kVectorLanes<double>, add_row_times_panel<double>};
  return {kVectorLanes<float>, add_row_times_panel<float>};
}

}  // namespace
}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(one_row_kernel_for);

recurrence::OneRowKernel recurrence::one_row_kernel(DataType type) {
  return HWY_DYNAMIC_DISPATCH(one_row_kernel_for)(type);
}

}  // namespace tercet::neon
#endif
