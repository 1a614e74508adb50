#include "neon/map/exact_functions.hpp"

#include <array>

#include "neon/visit_real_type.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/map/exact_functions.cpp"
#include <hwy/foreach_target.h>

#include "neon/map/divide-inl.hpp"
#include "neon/vector/arithmetic-inl.hpp"
#include "neon/vector/complex-inl.hpp"
#include "neon/vector/transform-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

using enum ElementOp;

template <class V, class T = hn::TFromV<V>>
HWY_INLINE V sign(V x) {
  const Tag<T> d;
  const V one = hn::Set(d, 1);
  if constexpr (AnyFloat<T>) {
    const V magnitude = hn::Abs(x);  // The result for a zero or a NaN.
    return hn::IfThenElse(hn::Gt(magnitude, hn::Zero(d)), hn::CopySignToAbs(one, x), magnitude);
  } else if constexpr (std::is_signed_v<T>) {
    return hn::Clamp(x, hn::Set(d, -1), one);
  } else {
    return hn::Min(x, one);
  }
}

template <class V>
HWY_INLINE V negate(V x) {
  if constexpr (AnyFloat<hn::TFromV<V>>) {
    return hn::Neg(x);
  } else {
    return hn::Sub(hn::Zero(hn::DFromV<V>()), x);
  }
}

template <class V>
HWY_INLINE auto less_equal(V a, V b) {
  if constexpr (AnyFloat<hn::TFromV<V>>) {
    return hn::Le(a, b);
  } else {
    return hn::Not(hn::Lt(b, a));
  }
}

// An operator on vectors. It gives a vector, or a mask if it is a test.
template <ElementOp kOp>
struct OnVectors {
  template <class V>
  HWY_INLINE auto operator()(V x) const {
    if constexpr (kOp == Abs) return hn::Abs(x);
    if constexpr (kOp == Neg) return negate(x);
    if constexpr (kOp == Sign) return sign(x);
    if constexpr (kOp == Sqrt) return hn::Sqrt(x);
    if constexpr (kOp == Recip) return hn::Div(hn::Set(hn::DFromV<V>(), 1), x);
    if constexpr (kOp == Ceil) return hn::Ceil(x);
    if constexpr (kOp == Floor) return hn::Floor(x);
    if constexpr (kOp == Round) return hn::Round(x);
    if constexpr (kOp == Not) return hn::Xor(x, hn::Set(hn::DFromV<V>(), 1));
    if constexpr (kOp == IsInf) return hn::IsInf(x);
    if constexpr (kOp == IsNaN) return hn::IsNaN(x);
  }

  template <class V>
  HWY_INLINE auto operator()(V a, V b) const {
    if constexpr (kOp == Add) return hn::Add(a, b);
    if constexpr (kOp == Subtract) return hn::Sub(a, b);
    if constexpr (kOp == Multiply) return Times()(a, b);
    if constexpr (kOp == Divide) return hn::Div(a, b);
    if constexpr (kOp == DivideRounded) return hn::Round(hn::Div(a, b));
    if constexpr (kOp == Minimum) return Least()(a, b);
    if constexpr (kOp == Maximum) return Greatest()(a, b);
    if constexpr (kOp == And) return hn::And(a, b);
    if constexpr (kOp == Or) return hn::Or(a, b);
    if constexpr (kOp == Xor) return hn::Xor(a, b);
    if constexpr (kOp == Equal) return hn::Eq(a, b);
    if constexpr (kOp == NotEqual) return hn::Not(hn::Eq(a, b));
    if constexpr (kOp == Less) return hn::Lt(a, b);
    if constexpr (kOp == LessEqual) return less_equal(a, b);
  }
};

template <class Predicate>
struct Test {
  template <class... T>
  HWY_INLINE Pack<std::uint8_t> operator()(const Pack<T>&... operands) const {
    return to_bools(Predicate(), operands...);
  }
};

// 16-bit floats that need no widening. `kInfinity` is the bits of theirs.
template <ElementOp kOp, std::int16_t kInfinity>
struct OnHalfFloatBits {
  HWY_INLINE auto operator()(Vector<std::int16_t> x) const {
    const Tag<std::int16_t> d;
    const auto magnitude = hn::And(x, hn::Set(d, INT16_MAX));
    if constexpr (kOp == Abs) return magnitude;
    if constexpr (kOp == Neg) return hn::Xor(x, hn::Set(d, INT16_MIN));
    if constexpr (kOp == IsInf) return hn::Eq(magnitude, hn::Set(d, kInfinity));
    if constexpr (kOp == IsNaN) return hn::Gt(magnitude, hn::Set(d, kInfinity));
  }
};

struct Choose {
  template <class T>
  HWY_INLINE Pack<T> operator()(const Pack<std::uint8_t>& condition, const Pack<T>& x,
                                const Pack<T>& y) const {
    const Tag<std::int8_t> d;
    const auto is_false = hn::Eq(as<std::int8_t>(condition.parts[0]), hn::Zero(d));
    const Pack<T> takes_y = resize<T>(Pack<std::int8_t>{{hn::VecFromMask(d, is_false)}});
    return blend(takes_y, y, x);
  }
};

// An element is a whole vector, so choosing its address saves loading the other.
void select_16_bytes(const void* condition, const void* x, const void* y, void* to,
                     std::size_t count) {
  const hn::Full128<std::uint8_t> d;
  const std::array sides{static_cast<const std::uint8_t*>(y), static_cast<const std::uint8_t*>(x)};
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint8_t* const side = sides[static_cast<const std::uint8_t*>(condition)[i] != 0];
    hn::StoreU(hn::LoadU(d, side + 16 * i), d, static_cast<std::uint8_t*>(to) + 16 * i);
  }
}

template <ElementOp kOp, class T, class... Rest>
constexpr auto kCompute = &Transform<Lanewise<OnVectors<kOp>>, T, T, Rest...>::run;
template <ElementOp kOp, class... T>
constexpr auto kTest = &Transform<Test<OnVectors<kOp>>, bool, T...>::run;

template <class T>
UnaryFunction float_function_for(ElementOp op) {
  if constexpr (HalfFloat<T>) {
    using Word = std::int16_t;
    constexpr Word kInfinity = std::same_as<T, Float16> ? 0x7C00 : 0x7F80;
    if (op == Abs) return &Transform<Lanewise<OnHalfFloatBits<Abs, 0>>, Word, Word>::run;
    if (op == Neg) return &Transform<Lanewise<OnHalfFloatBits<Neg, 0>>, Word, Word>::run;
    if (op == IsInf) return &Transform<Test<OnHalfFloatBits<IsInf, kInfinity>>, bool, Word>::run;
    if (op == IsNaN) return &Transform<Test<OnHalfFloatBits<IsNaN, kInfinity>>, bool, Word>::run;
  } else {
    if (op == Abs) return kCompute<Abs, T>;
    if (op == Neg) return kCompute<Neg, T>;
    if (op == IsInf) return kTest<IsInf, T>;
    if (op == IsNaN) return kTest<IsNaN, T>;
  }
  if constexpr (!std::same_as<T, float>) {  // Those are among the elementary functions.
    if (op == Sqrt) return kCompute<Sqrt, T>;
    if (op == Recip) return kCompute<Recip, T>;
  }
  if (op == Sign) return kCompute<Sign, T>;
  if (op == Ceil) return kCompute<Ceil, T>;
  if (op == Floor) return kCompute<Floor, T>;
  return op == Round ? kCompute<Round, T> : nullptr;
}

template <class T>
UnaryFunction unary_function_for(ElementOp op) {
  if constexpr (AnyFloat<T>) {
    return float_function_for<T>(op);
  } else if constexpr (std::same_as<T, bool>) {
    return op == Not ? kCompute<Not, T> : nullptr;
  } else {
    if constexpr (std::is_signed_v<T>) {
      if (op == Abs) return kCompute<Abs, T>;
    }
    if (op == Neg) return kCompute<Neg, Signless<T>>;
    return op == Sign ? kCompute<Sign, T> : nullptr;
  }
}

template <class T>
BinaryFunction division_for() {
  if constexpr (AnyFloat<T>) {
    return kCompute<Divide, T, T>;
  } else if constexpr (sizeof(T) == 8) {
    return &divide_64_bit_integers<T>;
  } else {
    return &Transform<DivideIntegers, T, T, T>::run;
  }
}

// The quotient is rounded to T before it is rounded to a whole number.
template <HalfFloat T>
void divide_rounded_half_floats(const void* a, const void* b, void* to, std::size_t count) {
  kCompute<Divide, T, T>(a, b, to, count);
  kCompute<Round, T>(to, to, count);
}

template <class T, class U = Signless<T>>
BinaryFunction binary_function_for(ElementOp op) {
  if constexpr (HalfFloat<T>) {
    if (op == DivideRounded) return &divide_rounded_half_floats<T>;
  } else if constexpr (AnyFloat<T>) {
    if (op == DivideRounded) return kCompute<DivideRounded, T, T>;
  } else if constexpr (!std::same_as<T, bool>) {
    if (op == BitwiseAnd) return kCompute<And, U, U>;
    if (op == BitwiseOr) return kCompute<Or, U, U>;
    if (op == BitwiseXor) return kCompute<Xor, U, U>;
  }
  if (op == Equal) return kTest<Equal, U, U>;
  if (op == NotEqual) return kTest<NotEqual, U, U>;
  if (op == Less) return kTest<Less, T, T>;
  if (op == LessEqual) return kTest<LessEqual, T, T>;
  if constexpr (std::same_as<T, bool>) {
    if (op == And) return kCompute<And, T, T>;
    if (op == Or) return kCompute<Or, T, T>;
    if (op == Xor) return kCompute<Xor, T, T>;
  } else {
    if (op == Add) return kCompute<Add, U, U>;
    if (op == Subtract) return kCompute<Subtract, U, U>;
    if (op == Multiply) return kCompute<Multiply, U, U>;
    if (op == Divide) return division_for<T>();
    if (op == Minimum) return kCompute<Minimum, T, T>;
    if (op == Maximum) return kCompute<Maximum, T, T>;
  }
  return nullptr;
}

template <class T>
UnaryFunction complex_unary_function(ElementOp op) {
  if (op == Neg) return &OnParts<kCompute<Neg, T>, T>::run;
  if (op == Round) return &OnParts<kCompute<Round, T>, T>::run;
  if (op == IsInf) return &TestParts<Parts::Either, kTest<IsInf, T>, T>::run;
  if (op == IsNaN) return &TestParts<Parts::Either, kTest<IsNaN, T>, T>::run;
  return nullptr;
}

template <class T>
BinaryFunction complex_binary_function(ElementOp op) {
  constexpr auto kMultiply = &Transform<Lanewise<CarefulComplexTimes>, T, T, T>::run;
  if (op == Add) return &OnParts<kCompute<Add, T, T>, T, T>::run;
  if (op == Subtract) return &OnParts<kCompute<Subtract, T, T>, T, T>::run;
  if (op == Multiply) return &OnParts<kMultiply, T, T>::run;
  if (op == Equal) return &TestParts<Parts::Both, kTest<Equal, T, T>, T, T>::run;
  if (op == NotEqual) return &TestParts<Parts::Either, kTest<NotEqual, T, T>, T, T>::run;
  return nullptr;
}

}  // namespace

UnaryFunction find_unary(ElementOp op, DataType type) {
  if (type == DataType::Complex64) return complex_unary_function<float>(op);
  if (type == DataType::Complex128) return complex_unary_function<double>(op);
  return visit_real_type(
      type, [op]<class T>(std::type_identity<T>) { return unary_function_for<T>(op); });
}

BinaryFunction find_binary(ElementOp op, DataType type) {
  if (type == DataType::Complex64) return complex_binary_function<float>(op);
  if (type == DataType::Complex128) return complex_binary_function<double>(op);
  return visit_real_type(
      type, [op]<class T>(std::type_identity<T>) { return binary_function_for<T>(op); });
}

SelectFunction find_select(DataType type) {
  if (type == DataType::Complex64) return find_select(DataType::Uint64);
  if (type == DataType::Complex128) return &select_16_bytes;
  return visit_real_type(type, []<class T>(std::type_identity<T>) -> SelectFunction {
    using Moved = std::conditional_t<std::same_as<T, bool>, bool, Bits<T>>;
    return &Transform<Choose, Moved, std::uint8_t, Moved, Moved>::run;
  });
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(find_unary);
HWY_EXPORT(find_binary);
HWY_EXPORT(find_select);

UnaryFunction unary_function(ElementOp op, DataType type) {
  return HWY_DYNAMIC_DISPATCH(find_unary)(op, type);
}

BinaryFunction binary_function(ElementOp op, DataType type) {
  return HWY_DYNAMIC_DISPATCH(find_binary)(op, type);
}

SelectFunction select_function(DataType type) { return HWY_DYNAMIC_DISPATCH(find_select)(type); }

}  // namespace tercet::neon
#endif
