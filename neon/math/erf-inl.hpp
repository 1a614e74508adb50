// The error function.
#if defined(TERCET_NEON_MATH_ERF_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_MATH_ERF_INL_HPP
#undef TERCET_NEON_MATH_ERF_INL_HPP
#else
#define TERCET_NEON_MATH_ERF_INL_HPP
#endif

#include <numbers>

#include "neon/math/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE::math {

/// Within 2 ULP: x + x P(x^2) below 1, and 1 - Q(|x| - 1)^4 above. The fourth root of erfc is
/// smooth enough for a short polynomial, which saves an exponential.
struct Erf : NeverRare {
  static HWY_INLINE Floats common(Floats x) {
    static constexpr Constants<6> kErf = {0x1.06eba2p-3F,  -0x1.812666p-2F, 0x1.ce06bp-4F,
                                          -0x1.b57f08p-6F, 0x1.4184a2p-8F,  -0x1.248d3ep-11F};
    static constexpr Constants<9> kErfcFourthRoot = {
        0x1.427126p-1F,  -0x1.a97502p-2F, 0x1.1b642ap-8F,  0x1.a03c72p-5F,  -0x1.e8c9e4p-9F,
        -0x1.67e212p-8F, 0x1.5bf82ap-10F, 0x1.73ad22p-16F, -0x1.a484bep-16F};
    constexpr float kRoundsToOne = 3.92F;
    const Floats magnitude = Abs(x);
    const Floats near = MulAdd(magnitude, polynomial(x * x, kErf), magnitude);

    const Floats fourth_root = IfThenZeroElse(magnitude > splat(kRoundsToOne),
                                              polynomial(magnitude - splat(1), kErfcFourthRoot));
    const Floats square_root = fourth_root * fourth_root;
    const Floats far = NegMulAdd(square_root, square_root, splat(1));
    return CopySignToAbs(IfThenElse(magnitude < splat(1), near, far), x);
  }
};

/// With the roundings of the five operators that PyTorch exports for it.
struct ExportedGelu : NeverRare {
  static HWY_INLINE Floats common(Floats x) {
    return x * (Erf::common(x / splat(std::numbers::sqrt2_v<float>)) + splat(1)) * splat(0.5F);
  }
};

}  // namespace tercet::neon::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif
