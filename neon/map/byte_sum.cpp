#include "neon/map/byte_sum.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/map/byte_sum.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/arithmetic-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

using Floats = Vector<float>;
using Bytes = Vector<std::uint8_t>;
using Shorts = Vector<std::int16_t>;
constexpr Tag<float> kFloat;
constexpr Tag<std::uint8_t> kByte;
constexpr Tag<std::int16_t> kShort;

// A float from 2^23 up has no bits for a fraction, so an integer goes in and out of its low bits.
// On a Cortex-A76 that takes half the time of a conversion.
constexpr float kMagic = 0x1.8p23F;
constexpr std::int16_t kMagicHighHalf = 0x4B40;

class Decoder {
 public:
  HWY_INLINE explicit Decoder(const ByteSum::Coding& coding)
      : flip_(hn::Set(kByte, coding.flip)),
        zero_(hn::Set(kFloat, kMagic + coding.zero_point)),
        scale_(hn::Set(kFloat, coding.scale)) {}

  // The order of the lanes is that of the interleaving, which Encoder undoes.
  HWY_INLINE std::array<Floats, 4> operator()(const std::uint8_t* from) const {
    const Bytes bytes = hn::Xor(hn::LoadU(kByte, from), flip_);
    const Shorts low = hn::BitCast(kShort, hn::InterleaveLower(kByte, bytes, hn::Zero(kByte)));
    const Shorts high = hn::BitCast(kShort, hn::InterleaveUpper(kByte, bytes, hn::Zero(kByte)));
    const Shorts magic = hn::Set(kShort, kMagicHighHalf);
    return {scaled(hn::InterleaveLower(kShort, low, magic)),
            scaled(hn::InterleaveUpper(kShort, low, magic)),
            scaled(hn::InterleaveLower(kShort, high, magic)),
            scaled(hn::InterleaveUpper(kShort, high, magic))};
  }

 private:
  HWY_INLINE Floats scaled(Shorts bits) const {
    return hn::Mul(hn::Sub(hn::BitCast(kFloat, bits), zero_), scale_);
  }

  Bytes flip_;
  Floats zero_;
  Floats scale_;
};

// For quotients that fit 16 bits.
class Encoder {
 public:
  HWY_INLINE explicit Encoder(const ByteSum::Coding& coding)
      : flip_(hn::Set(kByte, coding.flip)),
        zero_(hn::Set(kShort, static_cast<std::int16_t>(coding.zero_point))),
        divisor_(hn::Set(kFloat, coding.scale)),
        reciprocal_(hn::Set(kFloat, 1 / coding.scale)) {}

  HWY_INLINE Bytes operator()(const std::array<Floats, 4>& x) const {
    const Shorts low = shorts(x[0], x[1]);
    const Shorts high = shorts(x[2], x[3]);
#if HWY_ARCH_ARM_A64
    return hn::Xor(Bytes(vqmovun_high_s16(vqmovun_s16(low.raw), high.raw)), flip_);
#elif HWY_TARGET == HWY_AVX2
    return hn::Xor(Bytes{_mm256_packus_epi16(low.raw, high.raw)}, flip_);
#else
    return hn::Xor(Bytes{_mm512_packus_epi16(low.raw, high.raw)}, flip_);
#endif
  }

 private:
  HWY_INLINE Floats whole(Floats x) const {
    return hn::Add(divided(x, divisor_, reciprocal_), hn::Set(kFloat, kMagic));
  }

  HWY_INLINE Shorts shorts(Floats first, Floats second) const {
    const Shorts a = hn::BitCast(kShort, whole(first));
    const Shorts b = hn::BitCast(kShort, whole(second));
#if HWY_ARCH_ARM_A64
    return hn::Add(hn::ConcatEven(kShort, b, a), zero_);
#else
    alignas(16) static constexpr std::int16_t kLowHalves[]{0x100, 0x504, 0x908, 0xD0C, 0, 0, 0, 0};
    const auto packed = [](Shorts each) HWY_ATTR {
      return as<std::uint64_t>(hn::TableLookupBytes(each, hn::LoadDup128(kShort, kLowHalves)));
    };
    return hn::Add(hn::BitCast(kShort, hn::InterleaveLower(packed(a), packed(b))), zero_);
#endif
  }

  Bytes flip_;
  Shorts zero_;
  Floats divisor_;
  Floats reciprocal_;
};

constexpr std::size_t kBytes = HWY_MAX_BYTES;

// For whole vectors.
HWY_NOINLINE void add_vectors(const ByteSum& sum, const std::uint8_t* a, const std::uint8_t* b,
                              std::uint8_t* to, std::size_t count) {
  const Decoder first(sum.terms[0]);
  const Decoder second(sum.terms[1]);
  const Encoder encode(sum.result);
  for (std::size_t i = 0; i < count; i += kBytes) {
    const std::array<Floats, 4> x = first(a + i);
    const std::array<Floats, 4> y = second(b + i);
    hn::StoreU(encode({x[0] + y[0], x[1] + y[1], x[2] + y[2], x[3] + y[3]}), kByte, to + i);
  }
}

void add_bytes(const ByteSum& sum, const std::uint8_t* a, const std::uint8_t* b, std::uint8_t* to,
               std::size_t count) {
  const std::size_t rest = count % kBytes;
  const std::size_t whole = count - rest;
  add_vectors(sum, a, b, to, whole);
  if (rest == 0) return;
  std::uint8_t padded[2][kBytes] = {};
  std::memcpy(padded[0], a + whole, rest);
  std::memcpy(padded[1], b + whole, rest);
  add_vectors(sum, padded[0], padded[1], padded[0], kBytes);
  std::memcpy(to + whole, padded[0], rest);
}

}  // namespace
}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {
namespace {

// Walks back from a value, through the steps that have a constant for their second operand.
class StepsBefore {
 public:
  StepsBefore(const Expression& expression, int value) : expression_(expression), value_(value) {}

  const Instruction& instruction() const { return expression_.instructions()[value_]; }

  std::optional<float> take(ElementOp op) {
    const Instruction& step = instruction();
    if (step.op != op || step.type != DataType::Float) return std::nullopt;
    const Instruction& constant = expression_.instructions()[step.operands[1]];
    if (constant.op != ElementOp::Constant) return std::nullopt;
    value_ = step.operands[0];
    return std::bit_cast<float>(static_cast<std::uint32_t>(constant.immediate));
  }

 private:
  const Expression& expression_;
  int value_;
};

std::optional<ByteSum::Coding> coding_of(DataType type, std::optional<float> scale,
                                         float zero_point) {
  if (type == DataType::Int8) zero_point += 128;
  if ((type != DataType::Int8 && type != DataType::Uint8) || !scale ||
      !(*scale >= 0x1p-60F && *scale <= 0x1p60F) || !(zero_point >= 0 && zero_point <= 255))
    return std::nullopt;
  return ByteSum::Coding{*scale, zero_point,
                         static_cast<std::uint8_t>(type == DataType::Int8 ? 0x80 : 0)};
}

bool is_whole(float x) { return x == std::trunc(x); }

}  // namespace

HWY_EXPORT(add_bytes);

std::optional<ByteSum> ByteSum::ending_at(const Expression& expression, int index) {
  const Instruction& cast = expression.instructions()[index];
  if (cast.op != ElementOp::Cast) return std::nullopt;
  StepsBefore quantizing(expression, cast.operands[0]);
  const float offset = quantizing.take(ElementOp::Add).value_or(0);
  const auto result = coding_of(cast.type, quantizing.take(ElementOp::DivideRounded), offset);
  if (!result || !is_whole(offset) || quantizing.instruction().op != ElementOp::Add)
    return std::nullopt;

  ByteSum sum{.result = *result};
  for (const int side : {0, 1}) {
    StepsBefore dequantizing(expression, quantizing.instruction().operands[side]);
    const std::optional<float> scale = dequantizing.take(ElementOp::Multiply);
    const float zero_point = dequantizing.take(ElementOp::Subtract).value_or(0);
    if (dequantizing.instruction().op != ElementOp::Cast) return std::nullopt;
    sum.operands[side] = dequantizing.instruction().operands[0];
    const auto term = coding_of(expression.type_of(sum.operands[side]), scale, zero_point);
    // The ratio keeps the quotient within 16 bits.
    if (!term || !is_whole(zero_point) || term->scale > 60 * result->scale) return std::nullopt;
    sum.terms[side] = *term;
  }
  return sum;
}

void ByteSum::operator()(const void* a, const void* b, void* to, std::size_t count) const {
  HWY_DYNAMIC_DISPATCH(add_bytes)
  (*this, static_cast<const std::uint8_t*>(a), static_cast<const std::uint8_t*>(b),
   static_cast<std::uint8_t*>(to), count);
}

}  // namespace tercet::neon
#endif
