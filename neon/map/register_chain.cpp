#include "neon/map/register_chain.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/map/register_chain.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/arithmetic-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

using Link = RegisterChain::Link;
using Arrays = RegisterChain::Arrays;
using Floats = Vector<float>;

constexpr std::size_t kLanes = kVectorLanes<float>;
// Half of the registers, over which the cost of choosing an operator is spread.
constexpr std::size_t kBlockPacks = HWY_TARGET == HWY_AVX2 ? 2 : 4;

constexpr std::size_t kLineFloats = 16;
constexpr std::size_t kPrefetchFloats = 512;

// The constants of a Rounding, in registers.
class Rounder {
 public:
  HWY_INLINE explicit Rounder(const RegisterChain::Rounding& rounding)
      : divisor_(hn::Set(Tag<float>(), rounding.divisor)),
        reciprocal_(hn::Set(Tag<float>(), 1 / rounding.divisor)),
        low_(hn::Set(Tag<float>(), rounding.low * rounding.divisor)),
        high_(hn::Set(Tag<float>(), rounding.high * rounding.divisor)),
        for_nan_(hn::Set(Tag<float>(), kMagic - rounding.zero_point)) {}

  /// All but the zero point, in the low byte.
  HWY_INLINE Vector<std::int32_t> operator()(Floats x) const {
    const Floats quotient = divided(hn::Min(hn::Max(x, low_), high_), divisor_, reciprocal_);
    const Floats whole = hn::Add(quotient, hn::Set(Tag<float>(), kMagic));
    return as<std::int32_t>(hn::IfThenElse(hn::Eq(x, x), whole, for_nan_));
  }

 private:
  // A sum with this has no bits for a fraction. It takes half the time of a conversion on a
  // Cortex-A76.
  static constexpr float kMagic = 0x1.8p23F;

  Floats divisor_;
  Floats reciprocal_;
  Floats low_;
  Floats high_;
  Floats for_nan_;
};

template <std::size_t kPacks>
struct Block {
  static constexpr std::size_t kVectors = 4 * kPacks;

  template <class T>
  HWY_INLINE void load(const std::byte* array, std::size_t first) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kPacks; ++i) {
      const auto pack = load_pack(reinterpret_cast<const T*>(array) + first + i * kPackLanes);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < 4; ++k) {
        if constexpr (AnyFloat<T>) {
          parts[4 * i + k] = pack.parts[k];
        } else {
          parts[4 * i + k] = hn::ConvertTo(Tag<float>(), resize<std::int32_t>(pack).parts[k]);
        }
      }
    }
  }

  HWY_INLINE void load(DataType type, const std::byte* array, std::size_t first) {
    switch (type) {
      case DataType::Float16: return load<Float16>(array, first);
      case DataType::Int8: return load<std::int8_t>(array, first);
      case DataType::Uint8: return load<std::uint8_t>(array, first);
      case DataType::Int32: return load<std::int32_t>(array, first);
      default: return load<float>(array, first);
    }
  }

  HWY_INLINE Pack<float> pack(std::size_t i) const {
    return {{parts[4 * i], parts[4 * i + 1], parts[4 * i + 2], parts[4 * i + 3]}};
  }

  template <class T>
  HWY_INLINE void store_floats(std::byte* array, std::size_t first) const {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kPacks; ++i)
      store_pack(pack(i), reinterpret_cast<T*>(array) + first + i * kPackLanes);
  }

  HWY_INLINE void store(const RegisterChain& chain, std::byte* array, std::size_t first) const {
    if (chain.to == DataType::Float) return store_floats<float>(array, first);
    if (chain.to == DataType::Float16) return store_floats<Float16>(array, first);
    const Tag<std::uint8_t> d;
    const Rounder round(chain.rounding);
    const auto zero_point = hn::Set(d, static_cast<int>(chain.rounding.zero_point));
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kPacks; ++i) {
      const auto bytes = resize<std::uint8_t>(lanewise(round, pack(i))).parts[0];
      hn::StoreU(hn::Add(bytes, zero_point), d,
                 reinterpret_cast<std::uint8_t*>(array) + first + i * kPackLanes);
    }
  }

  template <class Function>
  HWY_INLINE void update(Function function) {
#pragma GCC unroll 16
    for (std::size_t k = 0; k < kVectors; ++k) parts[k] = function(parts[k]);
  }

  template <class Function>
  HWY_INLINE void combine(Function function, const float* others) {
#pragma GCC unroll 16
    for (std::size_t k = 0; k < kVectors; ++k)
      parts[k] = function(parts[k], hn::LoadU(Tag<float>(), others + k * kLanes));
  }

  HWY_INLINE void apply(const Link& link, const Arrays& arrays, std::size_t first) {
    if (link.array != 0) {
      const float* const others = reinterpret_cast<const float*>(arrays[link.array]) + first;
      return link.op == ElementOp::Add ? combine(Plus(), others) : combine(Times(), others);
    }
    const Floats c = hn::Set(Tag<float>(), link.constant);
    switch (link.op) {
      case ElementOp::Add: return update([c](Floats x) HWY_ATTR { return hn::Add(x, c); });
      case ElementOp::Multiply: return update([c](Floats x) HWY_ATTR { return hn::Mul(x, c); });
      case ElementOp::Minimum: return update([c](Floats x) HWY_ATTR { return Least()(x, c); });
      case ElementOp::Maximum: return update([c](Floats x) HWY_ATTR { return Greatest()(x, c); });
      case ElementOp::Subtract:
        if (link.other_is_first) return update([c](Floats x) HWY_ATTR { return hn::Sub(c, x); });
        return update([c](Floats x) HWY_ATTR { return hn::Sub(x, c); });
      case ElementOp::Divide:
      case ElementOp::DivideRounded:
        if (link.other_is_first) {
          update([c](Floats x) HWY_ATTR { return hn::Div(c, x); });
        } else {
          update([c](Floats x) HWY_ATTR { return hn::Div(x, c); });
        }
        if (link.op == ElementOp::Divide) return;
        [[fallthrough]];
      case ElementOp::Round: return update([](Floats x) HWY_ATTR { return hn::Round(x); });
      case ElementOp::Abs: return update([](Floats x) HWY_ATTR { return hn::Abs(x); });
      default: return update([](Floats x) HWY_ATTR { return hn::Neg(x); });
    }
  }

  Floats parts[kVectors];
};

// Computes the whole blocks in [begin, end), and returns where they end.
template <std::size_t kPacks>
HWY_NOINLINE std::size_t run_blocks(const RegisterChain& chain, const Arrays& arrays, std::byte* to,
                                    std::size_t begin, std::size_t end) {
  constexpr std::size_t kCount = kPacks * kPackLanes;
  const bool is_plain = chain.from == DataType::Float && chain.to == DataType::Float;
  const std::span<const Link> links = chain.links;
  for (; begin + kCount <= end; begin += kCount) {
    Block<kPacks> block{};
    block.load(chain.from, arrays[0], begin);
    // A long chain keeps the processor from reaching the next loads and stores in time.
    if (is_plain) {
#pragma GCC unroll 16
      for (std::size_t k = 0; k < kCount; k += kLineFloats) {
        __builtin_prefetch(arrays[0] + (begin + kPrefetchFloats + k) * sizeof(float));
        __builtin_prefetch(to + (begin + kPrefetchFloats + k) * sizeof(float), 1);
      }
    }
    for (const Link& link : links) block.apply(link, arrays, begin);
    block.store(chain, to, begin);
  }
  return begin;
}

}  // namespace

void run_chain(const RegisterChain& chain, const Arrays& arrays, std::byte* to, std::size_t count) {
  std::size_t done = run_blocks<kBlockPacks>(chain, arrays, to, 0, count);
  done = run_blocks<1>(chain, arrays, to, done, count);
  if (done == count) return;

  float padded[3][kPackLanes] = {};
  const auto pad = [&](int array, std::size_t size) {
    std::memcpy(padded[array], arrays[array] + done * size, (count - done) * size);
  };
  pad(0, size_of(chain.from));
  for (const Link& link : chain.links) {
    if (link.array != 0) pad(link.array, sizeof(float));
  }
  const auto bytes = [&](int array) { return reinterpret_cast<std::byte*>(padded[array]); };
  run_blocks<1>(chain, {bytes(0), bytes(1), bytes(2)}, bytes(0), 0, kPackLanes);
  std::memcpy(to + done * size_of(chain.to), padded[0], (count - done) * size_of(chain.to));
}

auto chain_function() { return &run_chain; }

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(chain_function);

RegisterChain::RegisterChain(DataType from)
    : from(from), function_(HWY_DYNAMIC_DISPATCH(chain_function)()) {}

bool RegisterChain::takes(ElementOp op) {
  using enum ElementOp;
  return takes_array(op) || op == Subtract || op == Divide || op == DivideRounded ||
         op == Minimum || op == Maximum || op == Abs || op == Neg || op == Round;
}

bool RegisterChain::takes_array(ElementOp op) {
  return op == ElementOp::Add || op == ElementOp::Multiply;
}

bool RegisterChain::loads(DataType type) {
  using enum DataType;
  return type == Float16 || type == Int8 || type == Uint8 || type == Int32;
}

// A cast to 8 bits is taken with the steps that quantise before it. Dividing, rounding and
// saturating keep the order of values, so the clipping may come last.
bool RegisterChain::try_to_cast(DataType type) {
  if (type == DataType::Float16) to = type;
  if (type != DataType::Int8 && type != DataType::Uint8) return to == type;

  std::span<const Link> before = links;
  const auto take = [&before](ElementOp op) -> std::optional<float> {
    if (before.empty() || before.back().op != op || before.back().array != 0 ||
        (op == ElementOp::DivideRounded && before.back().other_is_first))
      return std::nullopt;
    return std::exchange(before, before.first(before.size() - 1)).back().constant;
  };
  const float zero_point = take(ElementOp::Add).value_or(0);
  const float divisor = take(ElementOp::Round) ? 1 : take(ElementOp::DivideRounded).value_or(0);
  const float high = take(ElementOp::Minimum).value_or(INFINITY);
  const float low = take(ElementOp::Maximum).value_or(-INFINITY);
  if (!Rounding::takes(divisor) || std::abs(zero_point) > 255 ||
      zero_point != std::trunc(zero_point))
    return false;
  const float lowest = (type == DataType::Int8 ? -128.0F : 0) - zero_point;
  const auto bound = [&](float x) {
    return std::clamp(std::nearbyint(x / divisor), lowest, lowest + 255);
  };
  rounding = {divisor, bound(low), bound(high), zero_point};
  links.resize(before.size());
  to = type;
  return true;
}

}  // namespace tercet::neon
#endif
