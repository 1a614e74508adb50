#include "scheduler/verification/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/base/fail.hpp"
#include "scheduler/direct.hpp"
#include "scheduler/verification/allowance.hpp"
#include "scheduler/verification/recurrence.hpp"

namespace tercet {
namespace {

using FloatLimits = std::numeric_limits<float>;

template <class T>
T* elements_of(const Tensor& packed) {
  return reinterpret_cast<T*>(Internal::state(packed).buffer->host_data());
}

class Values {
 public:
  Values(const Tensor& tensor, const BackendPtr& cpu) : packed_(packed_copy(tensor)) {
    if (kFloats.contains(tensor.type()))
      reals_ = execute(Cast{DataType::Double}, {&tensor, 1}, {}, cpu);
  }

  bool is_float() const { return reals_.defined(); }
  double real(std::int64_t index) const { return elements_of<double>(reals_)[index]; }

  bool has_same(const Values& other, std::int64_t index) const {
    if (is_float() && std::isnan(real(index))) return std::isnan(other.real(index));
    const std::size_t width = size_of(packed_.type());
    return std::memcmp(elements_of<std::byte>(packed_) + index * width,
                       elements_of<std::byte>(other.packed_) + index * width, width) == 0;
  }

  std::string text(std::int64_t index) const {
    const TensorState& state = Internal::state(packed_);
    const std::string printed =
        to_string(Internal::tensor({{packed_.type(), {}, {}, index}, state.backend, state.buffer}));
    return printed.substr(printed.find(' ') + 1);
  }

 private:
  Tensor packed_;
  Tensor reals_;
};

double spacing_at(DataType type, double value) {
  const int fraction_bits = type == DataType::Float16 ? 10 : type == DataType::BFloat16 ? 7 : 23;
  return std::ldexp(
      1.0, std::max(std::ilogb(value), type == DataType::Float16 ? -14 : -126) - fraction_bits);
}

// An infinity counts as the next power of two, since either device may just overflow.
double finite(DataType type, double value) {
  const double limit = type == DataType::Float16 ? 0x1p16 : 0x1p128;
  return std::clamp(value, -limit, limit);
}

// The CPU's result, and how far another device's may be from it.
class Expectation {
 public:
  Expectation(const Operator& op, std::span<const Tensor> inputs, const BackendPtr& cpu)
      : result_(execute(op, inputs, {}, cpu)),
        values_(result_, cpu),
        allowance_(allowance_for(op, inputs, result_, cpu)) {}

  const Values& values() const { return values_; }

  bool allows(const Values& got, std::int64_t index) const {
    if (got.has_same(values_, index)) return true;
    if (!got.is_float() || allowance_.ulps == 0) return false;
    const double margin = allowance_.margins.empty() ? 0 : allowance_.margins[index];
    if (margin == Allowance::kAnyResult) return true;
    const DataType type = result_.type();
    const double a = finite(type, got.real(index));
    const double b = finite(type, values_.real(index));
    return std::abs(a - b) <=
           margin + allowance_.ulps * spacing_at(type, std::max(std::abs(a), std::abs(b)));
  }

 private:
  Tensor result_;
  Values values_;
  Allowance allowance_;
};

std::vector<Tensor> with_subnormals_flushed(std::span<const Tensor> inputs) {
  std::vector<Tensor> flushed;
  for (const Tensor& input : inputs) {
    flushed.push_back(packed_copy(input));
    if (input.type() != DataType::Float) continue;
    for (float& value : std::span(elements_of<float>(flushed.back()), input.size())) {
      if (std::fpclassify(value) == FP_SUBNORMAL) value = std::copysign(0.0F, value);
    }
  }
  return flushed;
}

std::string describe_miss(const Tensor& tensor, std::int64_t index, const Values& got,
                          const Values& expected) {
  Dims position = tensor.shape();
  for (std::int64_t rest = index, axis = position.size(); axis-- > 0;) {
    const std::int64_t extent = tensor.shape()[static_cast<int>(axis)];
    position[static_cast<int>(axis)] = rest % extent;
    rest /= extent;
  }
  std::string text =
      fmt::format("element {} is {}, not {}", position, got.text(index), expected.text(index));
  if (got.is_float() && kVectorTypes.contains(tensor.type()) &&
      std::isfinite(got.real(index) - expected.real(index))) {
    const double error = std::abs(got.real(index) - expected.real(index));
    text += fmt::format(", an error of {:.3g} ({:.3g} ULP)", error,
                        error / spacing_at(tensor.type(), expected.real(index)));
  }
  return text;
}

}  // namespace

std::string disagreement(const Operator& op, std::span<const Tensor> inputs,
                         const Tensor& gpu_result, const DeviceInfo& gpu, const BackendPtr& cpu) {
  if (gpu_result.size() == 0) return {};
  if (std::holds_alternative<Recurrence>(op) && inputs[0].shape()[0] > 1) {
    const StepsSideBySide one = side_by_side(inputs, gpu_result, cpu);
    return disagreement(op, one.inputs, one.result, gpu, cpu);
  }
  const Values got(gpu_result, cpu);
  const Expectation expected(op, inputs, cpu);
  std::optional<Expectation> if_flushed;
  for (std::int64_t index = 0; index < gpu_result.size(); ++index) {
    if (expected.allows(got, index)) continue;
    if (gpu.flushes_subnormals) {
      const bool is_flushed_result = gpu_result.type() == DataType::Float && got.real(index) == 0 &&
                                     std::abs(expected.values().real(index)) <= FloatLimits::min();
      if (!if_flushed) if_flushed.emplace(op, with_subnormals_flushed(inputs), cpu);
      if (is_flushed_result || if_flushed->allows(got, index)) continue;
    }
    return describe_miss(gpu_result, index, got, expected.values());
  }
  return {};
}

std::string inequality(const Tensor& got, const Tensor& expected, const BackendPtr& cpu) {
  if (got.type() == DataType::String) return {};  // No GPU touches them.
  const Values ours(got, cpu);
  const Values theirs(expected, cpu);
  for (std::int64_t index = 0; index < got.size(); ++index) {
    if (!ours.has_same(theirs, index)) return describe_miss(got, index, ours, theirs);
  }
  return {};
}

}  // namespace tercet
