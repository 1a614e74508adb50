#include "neon/suppress/overlap.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/suppress/overlap.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

using suppression::Group;
using suppression::Rectangle;

// A NaN that Min or Max drops here still spoils the box's area.
HWY_INLINE Vector<float> shared_length(const Rectangle& box, const Group& group, int axis,
                                       std::size_t i) {
  const Tag<float> d;
  return hn::Sub(hn::Min(hn::Set(d, box.high[axis]), hn::LoadU(d, &group.high[axis][i])),
                 hn::Max(hn::Set(d, box.low[axis]), hn::LoadU(d, &group.low[axis][i])));
}

bool overlaps_any(const Rectangle& box, std::span<const Group> kept, float threshold) {
  const Tag<float> d;
  const auto zero = hn::Zero(d);
  for (const Group& group : kept) {
    for (std::size_t i = 0; i < suppression::kGroupSize; i += kVectorLanes<float>) {
      const auto width = shared_length(box, group, 0, i);
      const auto shared = hn::Mul(width, shared_length(box, group, 1, i));
      const auto meets = hn::And(hn::Gt(width, zero), hn::Gt(shared, zero));
      if (hn::AllFalse(d, meets)) continue;
      const auto both =
          hn::Sub(hn::Add(hn::Set(d, box.area), hn::LoadU(d, &group.area[i])), shared);
      const auto is_above = hn::Gt(hn::Div(shared, both), hn::Set(d, threshold));
      if (!hn::AllFalse(d, hn::And(meets, is_above))) return true;
    }
  }
  return false;
}

suppression::OverlapFunction overlap_test() { return overlaps_any; }

}  // namespace
}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(overlap_test);

suppression::OverlapFunction suppression::overlap_function() {
  return HWY_DYNAMIC_DISPATCH(overlap_test)();
}

}  // namespace tercet::neon
#endif
