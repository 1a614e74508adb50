// Turns a function of packs into a function of arrays. Included once per Highway target.
#if defined(TERCET_NEON_VECTOR_TRANSFORM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_VECTOR_TRANSFORM_INL
#undef TERCET_NEON_VECTOR_TRANSFORM_INL
#else
#define TERCET_NEON_VECTOR_TRANSFORM_INL
#endif

#include <cstring>

#include "neon/vector/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

template <class>
using Untyped = const void*;

/// The first elements of a pack, followed by zeros.
template <class T>
struct PaddedPack {
  PaddedPack(const T* from, std::size_t count) { std::memcpy(lanes, from, count * sizeof(T)); }

  T lanes[kPackLanes] = {};
};

/// Depends on the element sizes alone, so that all operators share a few copies of it.
template <class To, class... From>
struct LastPack {
  using ArrayFunction = void (*)(Untyped<From>..., void*, std::size_t);

  /// Computes the elements after the last whole pack, by giving `function` one whole pack.
  static HWY_NOINLINE void run(ArrayFunction function, Untyped<From>... from, void* to,
                               std::size_t count) {
    if (count > kPackLanes && ((from != to) && ...)) {
      const std::size_t start = count - kPackLanes;  // Overlaps the pack before it.
      function(static_cast<const From*>(from) + start..., static_cast<To*>(to) + start, kPackLanes);
      return;
    }
    const std::size_t rest = count % kPackLanes;
    const std::size_t start = count - rest;
    To result[kPackLanes];
    function(PaddedPack<From>(static_cast<const From*>(from) + start, rest).lanes..., result,
             kPackLanes);
    std::memcpy(static_cast<To*>(to) + start, result, rest * sizeof(To));
  }
};

/// to[i] = Function()(from[i]...), a pack at a time. Touches nothing past `count`. `to` may equal
/// an operand whose elements have the same size.
template <class Function, class To, class... From>
struct Transform {
  static void run(Untyped<From>... from, void* to, std::size_t count) {
    const std::size_t whole = count - count % kPackLanes;
    std::size_t i = 0;
    if constexpr (sizeof(To) + (sizeof(From) + ...) == 2) {  // A pack of bytes is only one vector.
      for (; i + 4 * kPackLanes <= whole; i += 4 * kPackLanes) {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < 4; ++k) compute_pack(from..., to, i + k * kPackLanes);
      }
    }
    compute_packs(static_cast<const From*>(from) + i..., static_cast<To*>(to) + i, whole - i);
    if (whole != count) LastPack<Bits<To>, Bits<From>...>::run(&run, from..., to, count);
  }

  static HWY_INLINE void compute_packs(const From*... from, To* to, std::size_t count) {
    for (const To* const end = to + count; to != end; step_on<kPackLanes>(to)) {
      compute_pack(from..., to, 0);
      (step_on<kPackLanes>(from), ...);
    }
  }

  static HWY_INLINE void compute_pack(Untyped<From>... from, void* to, std::size_t first) {
    store_pack(Function()(load_pack(static_cast<const From*>(from) + first)...),
               static_cast<To*>(to) + first);
  }
};

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
