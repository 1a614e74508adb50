#include "neon/top_k/keys.hpp"

#include <bit>
#include <cstring>
#include <limits>

#include "core/tensor/types.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/top_k/keys.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

// Signed numbers in the order of floats that have these bits. Both zeros give 0, and every NaN
// gives one above infinity.
template <class T>
HWY_INLINE Vector<SignedBits<T>> float_ranks(Vector<SignedBits<T>> bits) {
  using Rank = SignedBits<T>;
  const Tag<Rank> d;
  const auto infinity = hn::Set(d, std::bit_cast<Rank>(std::numeric_limits<T>::infinity()));
  const auto greatest = hn::Set(d, std::numeric_limits<Rank>::max());
  const auto magnitude = hn::And(bits, greatest);
  const auto sign = hn::BroadcastSignBit(bits);
  return hn::IfThenElse(magnitude > infinity, greatest, hn::Xor(magnitude, sign) - sign);
}

template <class T, class Key = Bits<T>>
void make_keys(const void* elements, Key* keys, std::int64_t count, bool largest) {
  constexpr auto kLanes = static_cast<std::int64_t>(kVectorLanes<T>);
  constexpr Key kSign = std::is_signed_v<T> ? Key{1} << (8 * sizeof(T) - 1) : 0;
  const Tag<Key> d;
  const Vector<Key> flip = hn::Set(d, largest ? ~kSign : kSign);
  const auto convert = [flip](const Key* from, Key* to) HWY_ATTR {
    Vector<Key> bits = hn::LoadU(Tag<Key>(), from);
    if constexpr (std::floating_point<T>) bits = as<Key>(float_ranks<T>(as<SignedBits<T>>(bits)));
    hn::StoreU(hn::Xor(bits, flip), Tag<Key>(), to);
  };
  const auto* const from = static_cast<const Key*>(elements);
  std::int64_t done = 0;
  for (; done + kLanes <= count; done += kLanes) convert(from + done, keys + done);
  if (done == count) return;
  Key rest[kLanes] = {};
  std::memcpy(rest, from + done, (count - done) * sizeof(Key));
  convert(rest, rest);
  std::memcpy(keys + done, rest, (count - done) * sizeof(Key));
}

// Once the bound is tight, nearly every block is passed over with one test.
template <class Key>
std::int64_t find_below(const Key* keys, std::int64_t count, Key bound, Key* positions) {
  constexpr std::int64_t kBlock = 16;
  constexpr auto kLanes = static_cast<std::int64_t>(kVectorLanes<Key>);
  const Tag<Key> d;
  const Vector<Key> bounds = hn::Set(d, bound);
  std::int64_t found = 0;
  const auto sift = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      positions[found] = static_cast<Key>(i);
      found += keys[i] < bound ? 1 : 0;
    }
  };
  std::int64_t done = 0;
  for (; done + kBlock <= count; done += kBlock) {
    auto any = hn::LoadU(d, keys + done) < bounds;
#pragma GCC unroll 8
    for (std::int64_t k = kLanes; k < kBlock; k += kLanes) {
      any = hn::Or(any, hn::LoadU(d, keys + done + k) < bounds);
    }
    if (!hn::AllFalse(d, any)) sift(done, done + kBlock);
  }
  sift(done, count);
  return found;
}

template <class Float, class Key = Bits<Float>>
KeyFunctions<Key> key_functions(DataType type) {
  if (kFloats.contains(type)) return {make_keys<Float>, find_below<Key>};
  if (kSignedIntegers.contains(type)) return {make_keys<SignedBits<Float>>, find_below<Key>};
  return {make_keys<Key>, find_below<Key>};
}

}  // namespace

KeyFunctions<std::uint32_t> narrow_key_functions(DataType type) {
  return key_functions<float>(type);
}
KeyFunctions<std::uint64_t> wide_key_functions(DataType type) {
  return key_functions<double>(type);
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(narrow_key_functions);
HWY_EXPORT(wide_key_functions);

KeyFunctions<std::uint32_t> find_narrow_key_functions(DataType type) {
  return HWY_DYNAMIC_DISPATCH(narrow_key_functions)(type);
}

KeyFunctions<std::uint64_t> find_wide_key_functions(DataType type) {
  return HWY_DYNAMIC_DISPATCH(wide_key_functions)(type);
}

}  // namespace tercet::neon
#endif
