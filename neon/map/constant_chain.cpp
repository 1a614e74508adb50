#include "neon/map/constant_chain.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/map/constant_chain.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/arithmetic-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

using Link = ConstantChain::Link;
using Floats = Vector<float>;

constexpr std::size_t kLanes = kVectorLanes<float>;
// Half of the registers, over which the cost of choosing an operator is spread.
constexpr std::size_t kBlockVectors = HWY_TARGET == HWY_AVX2 ? 8 : 16;

constexpr std::size_t kLineFloats = 16;
constexpr std::size_t kPrefetchFloats = 512;

template <std::size_t kVectors>
struct Block {
  template <class Function>
  HWY_INLINE void update(Function function) {
#pragma GCC unroll 16
    for (std::size_t k = 0; k < kVectors; ++k) parts[k] = function(parts[k]);
  }

  HWY_INLINE void apply(const Link& link) {
    const Floats c = hn::Set(Tag<float>(), link.constant);
    switch (link.op) {
      case ElementOp::Add: return update([c](Floats x) HWY_ATTR { return hn::Add(x, c); });
      case ElementOp::Multiply: return update([c](Floats x) HWY_ATTR { return hn::Mul(x, c); });
      case ElementOp::Minimum: return update([c](Floats x) HWY_ATTR { return Least()(x, c); });
      case ElementOp::Maximum: return update([c](Floats x) HWY_ATTR { return Greatest()(x, c); });
      case ElementOp::Subtract:
        if (link.constant_is_first) return update([c](Floats x) HWY_ATTR { return hn::Sub(c, x); });
        return update([c](Floats x) HWY_ATTR { return hn::Sub(x, c); });
      case ElementOp::Divide:
      case ElementOp::DivideRounded:
        if (link.constant_is_first) {
          update([c](Floats x) HWY_ATTR { return hn::Div(c, x); });
        } else {
          update([c](Floats x) HWY_ATTR { return hn::Div(x, c); });
        }
        if (link.op == ElementOp::Divide) return;
        return update([](Floats x) HWY_ATTR { return hn::Round(x); });
      case ElementOp::Abs: return update([](Floats x) HWY_ATTR { return hn::Abs(x); });
      default: return update([](Floats x) HWY_ATTR { return hn::Neg(x); });
    }
  }

  Floats parts[kVectors];
};

// Computes the whole blocks in [begin, end), and returns where they end.
template <std::size_t kVectors>
HWY_NOINLINE std::size_t run_blocks(std::span<const Link> links, const float* from, float* to,
                                    std::size_t begin, std::size_t end) {
  const Tag<float> d;
  for (; begin + kVectors * kLanes <= end; begin += kVectors * kLanes) {
    Block<kVectors> block{};
#pragma GCC unroll 16
    for (std::size_t k = 0; k < kVectors; ++k) {
      block.parts[k] = hn::LoadU(d, from + begin + k * kLanes);
    }
    // A long chain keeps the processor from reaching the next loads and stores in time.
#pragma GCC unroll 16
    for (std::size_t k = 0; k < kVectors * kLanes; k += kLineFloats) {
      __builtin_prefetch(from + begin + kPrefetchFloats + k);
      __builtin_prefetch(to + begin + kPrefetchFloats + k, 1);
    }
    for (const Link& link : links) block.apply(link);
#pragma GCC unroll 16
    for (std::size_t k = 0; k < kVectors; ++k) {
      hn::StoreU(block.parts[k], d, to + begin + k * kLanes);
    }
  }
  return begin;
}

}  // namespace

void run_chain(std::span<const Link> links, const float* from, float* to, std::size_t count) {
  std::size_t done = run_blocks<kBlockVectors>(links, from, to, 0, count);
  done = run_blocks<4>(links, from, to, done, count);
  done = run_blocks<1>(links, from, to, done, count);
  if (done == count) return;
  float rest[kLanes] = {};
  std::memcpy(rest, from + done, (count - done) * sizeof(float));
  run_blocks<1>(links, rest, rest, 0, kLanes);
  std::memcpy(to + done, rest, (count - done) * sizeof(float));
}

auto chain_function() { return &run_chain; }

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(chain_function);

ConstantChain::ConstantChain() : function_(HWY_DYNAMIC_DISPATCH(chain_function)()) {}

bool ConstantChain::takes(ElementOp op) {
  using enum ElementOp;
  return op == Add || op == Subtract || op == Multiply || op == Divide || op == DivideRounded ||
         op == Minimum || op == Maximum || op == Abs || op == Neg;
}

}  // namespace tercet::neon
#endif
