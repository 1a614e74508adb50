// Vectors from the strided operands of a fold. Included once per Highway target.
#if defined(TERCET_NEON_SEGMENTS_OPERAND_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_SEGMENTS_OPERAND_INL
#undef TERCET_NEON_SEGMENTS_OPERAND_INL
#else
#define TERCET_NEON_SEGMENTS_OPERAND_INL
#endif

#include <array>
#include <cstring>

#include "neon/segments/fold.hpp"
#include "neon/vector/arithmetic-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

template <class T>
inline constexpr auto kLanes = static_cast<std::int64_t>(kVectorLanes<T>);

/// A view of rank 3.
template <class T>
class FoldOperand {
 public:
  FoldOperand(const std::byte* buffer, const View& view)
      : first_(reinterpret_cast<const T*>(buffer) + view.offset),
        end_(reinterpret_cast<const T*>(buffer) + footprint(view).end),
        strides_{view.strides[0], view.strides[1], view.strides[2]} {}

  HWY_INLINE const T* at(std::int64_t i, std::int64_t j, std::int64_t k) const {
    return first_ + i * strides_[0] + j * strides_[1] + k * strides_[2];
  }
  HWY_INLINE std::int64_t stride(int axis) const { return strides_[axis]; }

  /// At least `count` elements along an axis, or a whole vector. Other lanes may hold anything.
  HWY_INLINE Vector<T> load(const T* from, int axis, std::int64_t count) const {
    if (HWY_LIKELY(strides_[axis] == 1 && end_ - from >= kLanes<T>))
      return hn::LoadU(Tag<T>(), from);
    T lanes[kLanes<T>];
    stage(from, strides_[axis], count, lanes);
    return hn::LoadU(Tag<T>(), lanes);
  }

 private:
  static HWY_NOINLINE void stage(const T* from, std::int64_t stride, std::int64_t count, T* lanes) {
    for (std::int64_t i = 0; i < kLanes<T>; ++i) lanes[i] = i < count ? from[i * stride] : T{};
  }

  const T* first_;
  const T* end_;
  std::array<std::int64_t, 3> strides_;
};

template <class T>
HWY_INLINE auto first_lanes(std::int64_t count) {
  return hn::FirstN(Tag<T>(), static_cast<std::size_t>(std::min(count, kLanes<T>)));
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
