#include "conformance/judge.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "core/fail.hpp"

namespace tercet::conformance {
namespace {

constexpr int kMissesShown = 4;

bool is_same_number(DataType type, Bits a, Bits b) {
  return a == b || (is_nan(type, a) && is_nan(type, b));
}

int ulps_allowed(const Expected& expected, const DeviceInfo& device) {
  return device.kind == DeviceKind::Cpu ? expected.ulps.cpu : expected.ulps.gpu;
}

double rounded(DataType type, double value) { return to_real(type, from_real(type, value)); }

// The values that a sum may have once it is rounded to its type.
std::pair<double, double> sum_range(const Expected& expected, std::int64_t index) {
  const DataType type = expected.values.type();
  return {rounded(type, expected.unrounded[index] - expected.margins[index]),
          rounded(type, expected.unrounded[index] + expected.margins[index])};
}

bool allows_error(const Expected& expected, std::int64_t index) {
  return (expected.rule == Rule::Ulps || expected.rule == Rule::Sum) && !expected.pinned[index];
}

bool matches(const Expected& expected, Bits got, Bits wanted) {
  return expected.rule == Rule::SameBits ? got == wanted
                                         : is_same_number(expected.values.type(), got, wanted);
}

bool meets_reference(const Expected& expected, Bits got, std::int64_t index,
                     const DeviceInfo& device) {
  if (matches(expected, got, expected.values.bits(index))) return true;
  if (!allows_error(expected, index)) return false;
  const DataType type = expected.values.type();
  const double value = to_real(type, got);
  if (expected.rule == Rule::Sum) {
    const auto [low, high] = sum_range(expected, index);
    return low <= value && value <= high;
  }
  const int allowed = ulps_allowed(expected, device);
  return allowed > 0 && ulp_error(type, value, expected.unrounded[index]) <= allowed;
}

bool meets_neon(const Expected& expected, Bits got, Bits neon, std::int64_t index,
                const DeviceInfo& device) {
  if (matches(expected, got, neon)) return true;
  const DataType type = expected.values.type();
  if (!allows_error(expected, index) || is_nan(type, got) || is_nan(type, neon)) return false;
  if (expected.rule == Rule::Sum) {
    const auto [low, high] = sum_range(expected, index);
    return to_real(type, got) == to_real(type, neon) ||
           std::abs(to_real(type, got) - to_real(type, neon)) <= high - low;
  }
  if (device.kind == DeviceKind::Cpu) return false;
  // The spacing halves below a power of two, so the distance is measured at the exact result.
  const double exact = expected.unrounded[index];
  const double got_error = ulp_error(type, to_real(type, got), exact);
  const double neon_error = ulp_error(type, to_real(type, neon), exact);
  const bool on_one_side = (to_real(type, got) < exact) == (to_real(type, neon) < exact);
  const double distance = on_one_side ? std::abs(got_error - neon_error) : got_error + neon_error;
  return distance <= expected.ulps.gpu + std::max<double>(expected.ulps.cpu, 0.5);
}

// A bfloat16 subnormal is a float32 subnormal, and is computed on as one.
bool can_be_flushed(DataType type, Bits bits) {
  return type != DataType::Float16 && is_subnormal(type, bits);
}

Array with_subnormals_flushed(Array x) {
  for (std::int64_t i = 0; i < x.size(); ++i) {
    if (can_be_flushed(x.type(), x.bits(i))) x.set(i, x.bits(i) & format_of(x.type()).sign());
  }
  return x;
}

// Whether `got` is right, or is a zero in place of a subnormal that would be right.
bool meets_when_flushed(const Expected& expected, Bits got, std::int64_t index,
                        const DeviceInfo& device) {
  if (meets_reference(expected, got, index, device)) return true;
  const DataType type = expected.values.type();
  if (!kFloats.contains(type) || to_real(type, got) != 0) return false;
  const FloatFormat format = format_of(type);
  const Bits wanted = expected.values.bits(index);
  const Bits largest_subnormal = (wanted & format.sign()) | (format.min_normal() - 1);
  return can_be_flushed(type, wanted) ||
         (can_be_flushed(type, largest_subnormal) &&
          meets_reference(expected, largest_subnormal, index, device));
}

}  // namespace

Judge::Judge(const Operator& op, std::vector<Array> inputs)
    : op_(op), inputs_(std::move(inputs)), expected_(reference(op_, inputs_)) {}

template <class Accepts>
Verdict Judge::judge_each(const Array& got, const Array& wanted, const DeviceInfo& device,
                          const Accepts& accepts) const {
  if (got.info() != wanted.info() || got.info() != expected_.values.info()) {
    return {fmt::format("got {}, but expected {}", got.info(), wanted.info())};
  }
  if (got == wanted) return {};
  std::int64_t misses = 0;
  std::string shown;
  for (std::int64_t i = 0; i < got.size(); ++i) {
    if (accepts(i) || is_excused_by_flushing(got, i, device)) continue;
    if (++misses <= kMissesShown) shown += "\n  " + describe_miss(got, wanted, i);
  }
  if (misses == 0) return {};
  return {fmt::format("{} of {} elements are wrong:{}", misses, got.size(), shown)};
}

Verdict Judge::against_reference(const Array& got, const DeviceInfo& device) const {
  const auto accepts = [&](std::int64_t i) {
    return meets_reference(expected_, got.bits(i), i, device);
  };
  Verdict verdict = judge_each(got, expected_.values, device, accepts);
  if (expected_.rule != Rule::Ulps || got.info() != expected_.values.info()) return verdict;
  for (std::int64_t i = 0; i < got.size(); ++i) {
    const double error = ulp_error(got.type(), got.real(i), expected_.unrounded[i]);
    if (error > verdict.worst_ulps && accepts(i)) verdict.worst_ulps = error;
  }
  return verdict;
}

Verdict Judge::against_neon(const Array& got, const Array& neon, const DeviceInfo& device) const {
  return judge_each(got, neon, device, [&](std::int64_t i) {
    return meets_neon(expected_, got.bits(i), neon.bits(i), i, device);
  });
}

bool Judge::is_excused_by_flushing(const Array& got, std::int64_t index,
                                   const DeviceInfo& device) const {
  const bool is_arithmetic = expected_.rule != Rule::SameBits && !std::holds_alternative<Cast>(op_);
  if (!device.flushes_subnormals || !is_arithmetic) return false;
  if (!flushed_) {
    std::vector<Array> inputs;
    inputs.reserve(inputs_.size());
    for (const Array& input : inputs_) inputs.push_back(with_subnormals_flushed(input));
    flushed_ = reference(op_, inputs);
  }
  const Bits bits = got.bits(index);
  // Only what flushing explains is excused, or any right result would pass against a wrong peer.
  const bool is_plainly_right = meets_reference(expected_, bits, index, device);
  return !is_plainly_right && (meets_when_flushed(expected_, bits, index, device) ||
                               meets_when_flushed(*flushed_, bits, index, device));
}

std::string Judge::describe_miss(const Array& got, const Array& wanted, std::int64_t index) const {
  const DataType type = got.type();
  std::string text = fmt::format("[{}] got {}, expected {}", index, describe(type, got.bits(index)),
                                 describe(type, wanted.bits(index)));
  if (expected_.rule == Rule::Ulps) {
    text +=
        fmt::format(", {:.3g} ULP", ulp_error(type, got.real(index), expected_.unrounded[index]));
  } else if (expected_.rule == Rule::Sum) {
    text += fmt::format(" within {:.3g}", expected_.margins[index]);
  }
  const char* separator = ", from ";
  for (const Array& input : inputs_) {
    if (input.shape() != got.shape()) continue;
    text += std::exchange(separator, " and ") + describe(input.type(), input.bits(index));
  }
  return text;
}

}  // namespace tercet::conformance
