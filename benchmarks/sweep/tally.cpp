#include "sweep/tally.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "conformance/numbers.hpp"
#include "conformance/reference/reference.hpp"

namespace tercet::sweep {
namespace {

constexpr float kSmallestNormal = std::numeric_limits<float>::min();

std::uint32_t bits_of(float x) { return std::bit_cast<std::uint32_t>(x); }

// Any NaN stands for any other. Free of branches, so that a loop over it vectorises.
bool is_correctly_rounded(float got, double exact) {
  const auto rounded = static_cast<float>(exact);
  const int nans = static_cast<int>(std::isnan(got)) + static_cast<int>(std::isnan(rounded));
  return (static_cast<int>(bits_of(got) == bits_of(rounded)) | static_cast<int>(nans == 2)) != 0;
}

constexpr std::size_t kBlock = 64;

bool is_block_correctly_rounded(std::span<const float> got, std::span<const double> exact) {
  if (got.size() < kBlock) return false;
  std::uint32_t right = 0;
  for (std::size_t i = 0; i < kBlock; ++i) right += is_correctly_rounded(got[i], exact[i]) ? 1 : 0;
  return right == kBlock;
}

double error_of(float x, float got, double exact) {
  if (is_correctly_rounded(got, exact)) return 0;
  // Annex F fixes values such as cos(0) and tanh(inf).
  const bool is_fixed = (x == 0 || std::isinf(x)) && static_cast<float>(exact) == exact;
  if (is_fixed) return std::numeric_limits<double>::infinity();
  return conformance::ulp_error(DataType::Float, got, exact);
}

// Whether `got` keeps the promise once a subnormal input reads as zero, and a result that is
// subnormal, or within the bound of being so, may be zero.
bool is_excused_by_flushing(const Promise& promise, float x, float got, double exact) {
  const double flushable = kSmallestNormal + promise.ulps * std::ldexp(1.0, -149);
  if (got == 0 && exact != 0 && std::abs(exact) < flushable) return true;
  if (x == 0 || std::abs(x) >= kSmallestNormal) return false;
  const float zero = std::copysign(0.0F, x);
  return !std::isnan(x) &&
         error_of(zero, got, conformance::real_reference(promise.op, zero)) <= promise.ulps;
}

}  // namespace

void Tally::judge(const Promise& promise, std::span<const float> x, std::span<const float> got,
                  std::span<const double> exact) {
  inputs += std::ssize(x);
  for (std::size_t start = 0; start < x.size(); start += kBlock) {
    if (is_block_correctly_rounded(got.subspan(start), exact.subspan(start))) continue;
    for (std::size_t i = start; i < std::min(start + kBlock, x.size()); ++i) {
      const double ulps = error_of(x[i], got[i], exact[i]);
      const bool fails = ulps > promise.ulps;
      if (!fails && ulps < worst_ulps) continue;
      if (promise.may_flush_subnormals && is_excused_by_flushing(promise, x[i], got[i], exact[i])) {
        continue;
      }
      merge({.failures = fails ? 1 : 0, .worst_ulps = ulps, .worst_input = x[i]});
    }
  }
}

void Tally::merge(const Tally& other) {
  inputs += other.inputs;
  failures += other.failures;
  if (other.worst_ulps > worst_ulps ||
      (other.worst_ulps == worst_ulps && bits_of(other.worst_input) < bits_of(worst_input))) {
    worst_ulps = other.worst_ulps;
    worst_input = other.worst_input;
  }
}

}  // namespace tercet::sweep
