#include "conformance/judge.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <variant>

#include "core/base/fail.hpp"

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
  return expected.rule == Rule::SameBits
             ? got == wanted
             : is_same_number(real_type_of(expected.values.type()), got, wanted);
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

// The distance from a float to the next one away from zero.
double step_at(DataType type, Bits bits) {
  return std::abs(to_real(type, bits + 1) - to_real(type, bits));
}

// `has_own_error` says that the peer's bound adds to that of `device`.
bool meets_peer(const Expected& expected, Bits got, Bits peer, std::int64_t index,
                const DeviceInfo& device, bool has_own_error) {
  if (matches(expected, got, peer)) return true;
  const DataType type = expected.values.type();
  if (!allows_error(expected, index) || is_nan(type, got) || is_nan(type, peer)) return false;
  const double ours = to_real(type, got);
  const double theirs = to_real(type, peer);
  if (expected.rule == Rule::Sum) {
    const auto [low, high] = sum_range(expected, index);
    // Two sums that are within the margin of each other may still round apart.
    const double one_bound =
        expected.margins[index] + std::fmax(step_at(type, got), step_at(type, peer));
    return ours == theirs || std::abs(ours - theirs) <=
                                 (has_own_error ? high - low : std::fmin(high - low, one_bound));
  }
  if (device.kind == DeviceKind::Cpu || expected.ulps.gpu == 0) return false;
  // The spacing halves below a power of two, so the distance is measured at the exact result.
  const double exact = expected.unrounded[index];
  const double our_error = ulp_error(type, ours, exact);
  const double their_error = ulp_error(type, theirs, exact);
  const bool on_one_side = (ours < exact) == (theirs < exact);
  const double distance = on_one_side ? std::abs(our_error - their_error) : our_error + their_error;
  return distance <=
         expected.ulps.gpu + (has_own_error ? std::max<double>(expected.ulps.cpu, 0.5) : 0);
}

// Whether `got` has the parts of `wanted` that are not finite, and is within `radius` of `centre`
// in the others.
bool is_near(PreciseComplex got, PreciseComplex wanted, PreciseComplex centre, Precise radius) {
  const auto error = [](Precise part, Precise wanted_part, Precise centre_part) -> Precise {
    if (part == wanted_part || (std::isnan(part) && std::isnan(wanted_part))) return 0;
    const bool are_finite = std::isfinite(part) && std::isfinite(wanted_part);
    return are_finite ? part - centre_part : std::numeric_limits<Precise>::quiet_NaN();
  };
  return std::hypot(error(got.real(), wanted.real(), centre.real()),
                    error(got.imag(), wanted.imag(), centre.imag())) <= radius;
}

// Judges float64 and complex results against the reference, or against those of a peer.
class WideComparison {
 public:
  WideComparison(const Expected& expected, const Array& got, const Array& wanted, bool is_peer)
      : expected_(expected), got_(got.parts()), wanted_(wanted.parts()), is_peer_(is_peer) {}

  bool operator()(std::int64_t index) const {
    const bool is_complex = kComplex.contains(expected_.values.type());
    if (is_complex ? part_matches(2 * index) && part_matches(2 * index + 1) : part_matches(index)) {
      return true;
    }
    if (expected_.rule != Rule::Near || expected_.pinned[index]) return false;
    const auto value = [&](const Array& parts) {
      return is_complex ? PreciseComplex(parts.real(2 * index), parts.real(2 * index + 1))
                        : PreciseComplex(parts.real(index));
    };
    const auto& [exact, radius] = expected_.discs[index];
    const PreciseComplex wanted = value(wanted_);
    return is_near(value(got_), wanted, is_peer_ ? wanted : exact, is_peer_ ? 2 * radius : radius);
  }

 private:
  bool part_matches(std::int64_t i) const {
    return matches(expected_, got_.bits(i), wanted_.bits(i));
  }

  const Expected& expected_;
  Array got_;
  Array wanted_;
  bool is_peer_;
};

bool is_wide(const Expected& expected) {
  return expected.rule == Rule::Near || kComplex.contains(expected.values.type());
}

// A bfloat16 subnormal is a float32 subnormal, and is computed on as one.
bool can_be_flushed(DataType type, Bits bits) {
  return (type == DataType::Float || type == DataType::BFloat16) && is_subnormal(type, bits);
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

Judge::Judge(const Operator& op, std::vector<Array> inputs, FastMath fast_math)
    : op_(op), inputs_(std::move(inputs)), expected_(reference(op_, inputs_, fast_math)) {}

template <class Accepts>
Verdict Judge::judge_each(const Array& got, const Array& wanted, const Accepts& accepts) const {
  if (got.info() != wanted.info() || got.info() != expected_.values.info()) {
    return {fmt::format("got {}, but expected {}", got.info(), wanted.info())};
  }
  if (got == wanted) return {};
  std::int64_t misses = 0;
  std::string shown;
  for (std::int64_t i = 0; i < got.size(); ++i) {
    if (accepts(i)) continue;
    if (++misses <= kMissesShown) shown += "\n  " + describe_miss(got, wanted, i);
  }
  if (misses == 0) return {};
  return {fmt::format("{} of {} elements are wrong:{}", misses, got.size(), shown)};
}

Verdict Judge::against_reference(const Array& got, const DeviceInfo& device) const {
  const Array& wanted = expected_.values;
  if (is_wide(expected_)) {
    return judge_each(got, wanted, WideComparison(expected_, got, wanted, false));
  }
  if (wanted.type() == DataType::String) {
    return judge_each(got, wanted, [&](std::int64_t i) {
      if (expected_.rule != Rule::ReadsBack) return got.has_same_bits(i, wanted);
      const Array& x = inputs_[0];
      const std::optional<Bits> read = from_text(x.type(), got.text(i));
      return read && is_same_number(x.type(), *read, x.bits(i));
    });
  }
  const auto accepts = [&](std::int64_t i) {
    return meets_reference(expected_, got.bits(i), i, device);
  };
  Verdict verdict = judge_each(got, wanted, [&](std::int64_t i) {
    return accepts(i) || is_excused_by_flushing(got, i, device);
  });
  if (expected_.rule != Rule::Ulps || got.info() != expected_.values.info()) return verdict;
  for (std::int64_t i = 0; i < got.size(); ++i) {
    const double error = ulp_error(got.type(), got.real(i), expected_.unrounded[i]);
    if (error <= verdict.worst_ulps || !std::isfinite(error)) continue;
    if (accepts(i) || !is_excused_by_flushing(got, i, device)) verdict.worst_ulps = error;
  }
  return verdict;
}

Verdict Judge::against_cpu(const Array& got, const Array& cpu, const DeviceInfo& device) const {
  return against_peer(got, cpu, device, Leeway::BothBounds);
}

Verdict Judge::against_neon(const Array& got, const Array& neon, const DeviceInfo& device) const {
  return against_peer(got, neon, device, Leeway::OneBound);
}

Verdict Judge::against_peer(const Array& got, const Array& peer, const DeviceInfo& device,
                            Leeway leeway) const {
  if (is_wide(expected_)) return judge_each(got, peer, WideComparison(expected_, got, peer, true));
  const bool is_lenient = leeway == Leeway::BothBounds;
  const bool is_inexact =
      expected_.rule == Rule::Sum || (expected_.rule == Rule::Ulps && expected_.ulps.gpu > 0);
  return judge_each(got, peer, [&](std::int64_t i) {
    if (got.type() == DataType::String) return got.has_same_bits(i, peer);
    return meets_peer(expected_, got.bits(i), peer.bits(i), i, device, is_lenient) ||
           ((is_lenient || is_inexact) && is_excused_by_flushing(got, i, device));
  });
}

bool Judge::is_excused_by_flushing(const Array& got, std::int64_t index,
                                   const DeviceInfo& device) const {
  const bool is_arithmetic = expected_.rule != Rule::SameBits && !std::holds_alternative<Cast>(op_);
  const bool runs_on_gpu = kVectorTypes.contains(inputs_.back().type());
  if (!device.flushes_subnormals || !is_arithmetic || !runs_on_gpu) return false;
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
  std::string text =
      fmt::format("[{}] got {}, expected {}", index, got.describe(index), wanted.describe(index));
  if (expected_.rule == Rule::Ulps) {
    text +=
        fmt::format(", {:.3g} ULP", ulp_error(type, got.real(index), expected_.unrounded[index]));
  } else if (expected_.rule == Rule::Sum) {
    text += fmt::format(" within {:.3g}", expected_.margins[index]);
  } else if (expected_.rule == Rule::Near) {
    text += fmt::format(" within {:.3g}", static_cast<double>(expected_.discs[index].radius));
  }
  const char* separator = ", from ";
  for (const Array& input : inputs_) {
    if (input.shape() != got.shape()) continue;
    text += std::exchange(separator, " and ") + input.describe(index);
  }
  return text;
}

}  // namespace tercet::conformance
