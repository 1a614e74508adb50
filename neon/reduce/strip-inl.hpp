// Strips: accumulators that span the same number of bytes on every target. Included once per
// Highway target.
#if defined(TERCET_NEON_REDUCE_STRIP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_REDUCE_STRIP_INL
#undef TERCET_NEON_REDUCE_STRIP_INL
#else
#define TERCET_NEON_REDUCE_STRIP_INL
#endif

#include <cstring>

#include "neon/reduce/reducer.hpp"
#include "neon/vector/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

/// Folds `vector` in halves, starting at a distance of kBytes, into its first kWidth lanes.
template <std::size_t kBytes, std::size_t kWidth, class Op, class V, class T = hn::TFromV<V>>
HWY_INLINE V fold_lanes(Op op, V vector) {
  if constexpr (kBytes < kWidth * sizeof(T)) {
    return vector;
  } else if constexpr (kBytes == 32) {
    return fold_lanes<16, kWidth>(op, op(vector, hn::ConcatUpperUpper(Tag<T>(), vector, vector)));
  } else if constexpr (kBytes == 16) {
    return fold_lanes<8, kWidth>(op, op(vector, hn::SwapAdjacentBlocks(vector)));
  } else {
    const V upper = hn::CombineShiftRightBytes<kBytes>(Tag<T>(), vector, vector);
    return fold_lanes<kBytes / 2, kWidth>(op, op(vector, upper));
  }
}

/// kBytes of the lanes in which elements of type T are computed on.
template <class T, std::int64_t kBytes>
struct Strip {
  static constexpr std::int64_t kLanes = kBytes / sizeof(Lane<T>);
  static constexpr std::int64_t kParts = kBytes / HWY_MAX_BYTES;
  static constexpr std::int64_t kPartLanes = kLanes / kParts;

  /// Calls `action(k)` for each part, unrolled so that the parts stay in registers.
  template <class Action>
  static HWY_INLINE void for_each_part(Action action) {
#pragma GCC unroll 8
    for (std::int64_t k = 0; k < kParts; ++k) action(k);
  }

  static HWY_INLINE Strip load(const T* from) {
    Strip strip{};
    for_each_part([&](std::int64_t k)
                      HWY_ATTR { strip.parts[k] = load_vector(from + k * kPartLanes); });
    return strip;
  }

  /// For one of more rows than the hardware's prefetcher follows.
  static HWY_INLINE Strip load_and_prefetch(const T* from) {
    constexpr std::int64_t kBytesAhead = 256;
    __builtin_prefetch(from + kBytesAhead / sizeof(T));
    return load(from);
  }

  /// Otherwise GCC on x86 loads a part again for each use.
  HWY_INLINE void hold_in_registers() {
#if HWY_ARCH_X86
    for_each_part([&](std::int64_t k) HWY_ATTR {
      auto raw = parts[k].raw;  // Given a part itself, GCC would keep the strip in memory too.
      asm("" : "+v"(raw));
      parts[k].raw = raw;
    });
#endif
  }

  HWY_INLINE void store(Lane<T>* to) const {
    for_each_part([&](std::int64_t k)
                      HWY_ATTR { hn::StoreU(parts[k], Tag<Lane<T>>(), to + k * kPartLanes); });
  }

  template <class Op>
  HWY_INLINE void absorb(Op op, const Strip& next) {
    for_each_part([&](std::int64_t k) HWY_ATTR { parts[k] = op(parts[k], next.parts[k]); });
  }

  template <class Op>
  HWY_INLINE Vector<Lane<T>> join_parts(Op op) const {
    return fold_parts<1>(op, 0);
  }

  /// Joins all lanes, in an order that does not depend on the vector length.
  template <class Op>
  HWY_INLINE Lane<T> fold(Op op) const {
    return hn::GetLane(fold_lanes<HWY_MAX_BYTES / 2, 1>(op, join_parts(op)));
  }

  /// The same for elements of kWidth lanes.
  template <std::size_t kWidth, class Op>
  HWY_INLINE void fold_to(Op op, Lane<T>* to) const {
    Lane<T> lanes[kPartLanes];
    hn::StoreU(fold_lanes<HWY_MAX_BYTES / 2, kWidth>(op, join_parts(op)), Tag<Lane<T>>(), lanes);
    std::memcpy(to, lanes, kWidth * sizeof(Lane<T>));
  }

  Vector<Lane<T>> parts[kParts];

 private:
  // Joins the parts first, first + kStep, first + 2 * kStep, ...
  template <std::int64_t kStep, class Op>
  HWY_INLINE Vector<Lane<T>> fold_parts(Op op, std::int64_t first) const {
    if constexpr (kStep == kParts) {
      return parts[first];
    } else {
      return op(fold_parts<2 * kStep>(op, first), fold_parts<2 * kStep>(op, first + kStep));
    }
  }
};

template <class T>
using RowStrip = Strip<T, kRowStripBytes>;
template <class T>
using ColumnStrip = Strip<T, kColumnStripBytes>;

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
