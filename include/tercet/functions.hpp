// A function per operator. Each runs where its inputs live, and returns a tensor on that device.
// Inputs must share a device, but a CPU tensor of rank 0 may join any. Types are never promoted.
// What a GPU cannot compute, such as float64 arithmetic, runs on the CPU and is moved back;
// Device::fallbacks() gives the reason. Strings stay on the CPU, and may join any device.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "tercet/operators.hpp"
#include "tercet/tensor.hpp"

#pragma GCC visibility push(default)
namespace tercet {

/// Runs any operator. Every function below is a call of this one.
Tensor compute(const Operator& op, const std::vector<Tensor>& inputs);

/// Runs an operator into `output`, under the rules of configure().
void compute_into(const Operator& op, const std::vector<Tensor>& inputs, const Tensor& output);

/// A tensor, or a number that takes the type of the tensor beside it. A number that an integer or
/// bool type cannot hold exactly is an error.
class TensorOrScalar {
 public:
  using Value = std::variant<Tensor, bool, std::int64_t, std::uint64_t, double>;

  TensorOrScalar(Tensor tensor) : value_(std::move(tensor)) {}
  template <class T>
  requires std::is_arithmetic_v<T> TensorOrScalar(T number) {
    if constexpr (std::is_same_v<T, bool>) {
      value_ = number;
    } else if constexpr (std::is_floating_point_v<T>) {
      value_ = static_cast<double>(number);
    } else if constexpr (std::is_signed_v<T>) {
      value_ = static_cast<std::int64_t>(number);
    } else {
      value_ = static_cast<std::uint64_t>(number);
    }
  }

  const Value& value() const { return value_; }

 private:
  Value value_;
};

// unary.hpp has exp(), sqrt() and their kin.

// layers.hpp has the other activations.
Tensor relu(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor tanh(const Tensor& x);

// Broadcasting arithmetic. Integers wrap; their division truncates, and by zero gives 0.
Tensor binary(BinaryOp op, const TensorOrScalar& a, const TensorOrScalar& b);
Tensor add(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor subtract(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor multiply(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor divide(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor minimum(const TensorOrScalar& a, const TensorOrScalar& b);  ///< Propagates NaN; -0 < +0.
Tensor maximum(const TensorOrScalar& a, const TensorOrScalar& b);  ///< Propagates NaN; -0 < +0.
Tensor pow(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor fmod(const TensorOrScalar& a, const TensorOrScalar& b);    ///< Has the sign of a.
Tensor modulo(const TensorOrScalar& a, const TensorOrScalar& b);  ///< Has the sign of b.
/// round(a / b), alike on every device.
Tensor divide_rounded(const TensorOrScalar& a, const TensorOrScalar& b);
/// minimum(maximum(x, low), high).
Tensor clip(const Tensor& x, const TensorOrScalar& low, const TensorOrScalar& high);
inline Tensor operator+(const TensorOrScalar& a, const TensorOrScalar& b) { return add(a, b); }
inline Tensor operator-(const TensorOrScalar& a, const TensorOrScalar& b) { return subtract(a, b); }
inline Tensor operator*(const TensorOrScalar& a, const TensorOrScalar& b) { return multiply(a, b); }
inline Tensor operator/(const TensorOrScalar& a, const TensorOrScalar& b) { return divide(a, b); }
inline Tensor operator-(const Tensor& x) { return neg(x); }

// Broadcasting comparisons and logic. The result is bool.
Tensor equal(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor not_equal(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor less(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor less_equal(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor greater(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor greater_equal(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor logical_and(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor logical_or(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor logical_xor(const TensorOrScalar& a, const TensorOrScalar& b);

// Broadcasting operators on the bits of integers. A shift by the width or more shifts all bits out.
Tensor bitwise_and(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor bitwise_or(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor bitwise_xor(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor bitwise_not(const Tensor& x);
Tensor shift_left(const TensorOrScalar& a, const TensorOrScalar& b);
Tensor shift_right(const TensorOrScalar& a, const TensorOrScalar& b);

/// A rank-1 condition picks along the outermost axis: see Select.
Tensor select(const Tensor& condition, const Tensor& x, const Tensor& y);
/// A rank-1 condition picks along the innermost axis: see Where.
Tensor where(const Tensor& condition, const TensorOrScalar& x, const TensorOrScalar& y);

/// By the rules of Cast.
Tensor cast(const Tensor& x, DataType to);
/// The same values, contiguous, in memory of their own.
Tensor copy(const Tensor& x);
/// `x` itself if it is contiguous, else a copy.
Tensor contiguous(const Tensor& x);
/// The parts differ only in their extent along `axis`.
Tensor concat(const std::vector<Tensor>& parts, int axis);

// Reductions. Empty `axes` means all. Float16 and bfloat16 accumulate in float32.
Tensor sum(const Tensor& x, const Dims& axes = {}, bool keepdims = false);
Tensor mean(const Tensor& x, const Dims& axes = {}, bool keepdims = false);
Tensor prod(const Tensor& x, const Dims& axes = {}, bool keepdims = false);
Tensor min(const Tensor& x, const Dims& axes = {}, bool keepdims = false);
Tensor max(const Tensor& x, const Dims& axes = {}, bool keepdims = false);
Tensor arg_min_max(const Tensor& x, const ArgMinMaxDescriptor& descriptor);
Tensor argmin(const Tensor& x, int axis = -1);  ///< Int32 indices of the first minimum.
Tensor argmax(const Tensor& x, int axis = -1);  ///< Int32 indices of the first maximum.
/// Running totals along an axis.
Tensor cumsum(const Tensor& x, const CumulativeSum& options = {});

/// The extremes, and their int64 positions along the axis.
struct TopKResult {
  Tensor values;
  Tensor indices;
};
/// The most extreme first: see TopK.
TopKResult top_k(const Tensor& x, const TopK& options);

/// As numpy.matmul.
Tensor matmul(const Tensor& a, const Tensor& b);

// Indexing. An index out of range is an error.
Tensor gather(const Tensor& data, const Tensor& indices, int axis = 0);
Tensor gather_elements(const Tensor& data, const Tensor& indices, int axis = 0);
Tensor gather_nd(const Tensor& data, const Tensor& indices, int batch_axes = 0);
Tensor scatter_elements(const Tensor& data, const Tensor& indices, const Tensor& updates,
                        const ScatterElements& options = {});
Tensor scatter_nd(const Tensor& data, const Tensor& indices, const Tensor& updates,
                  ScatterOp op = ScatterOp::Replace);
/// `value` may be left undefined.
Tensor pad(const Tensor& x, const Pad& options, const Tensor& value = {});

// Views, which share x's memory.
Tensor reshape(const Tensor& x, const Dims& shape);
Tensor transpose(const Tensor& x, const Dims& permutation = {});
Tensor slice(const Tensor& x, int axis, std::int64_t start, std::int64_t stop,
             std::int64_t step = 1);
Tensor expand(const Tensor& x, const Dims& shape);
Tensor squeeze(const Tensor& x, const Dims& axes = {});
Tensor unsqueeze(const Tensor& x, const Dims& axes);

}  // namespace tercet
#pragma GCC visibility pop
