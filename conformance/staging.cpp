#include "conformance/staging.hpp"

#include <algorithm>
#include <limits>

#include "conformance/layout_staging.hpp"
#include "core/base/fail.hpp"
#include "tercet/functions.hpp"
#include "tercet/session.hpp"

namespace tercet::conformance {
namespace {

// In elements. A multiple of any alignment that a kernel could prefer.
constexpr std::int64_t kGuard = 256;
constexpr std::int64_t kRowGap = 3;

// A dense block of memory, and the views that turn it into a tensor of some spacing. The placement
// is worked out here, so that the library's views are checked along with its kernels.
struct Arrangement {
  Dims block;
  Placement placement;
  std::vector<Operator> views{};
};

Arrangement with_gaps(const Dims& shape, std::int64_t step) {
  Dims block = shape;
  block.back() = shape.back() * step + kRowGap;
  Placement placement{shape, Placement::dense(block).strides};
  placement.strides.back() = step;
  return {block, placement, {Slice{-1, 0, shape.back() * step, step}}};
}

Arrangement reversed(const Dims& shape) {
  Arrangement result{shape, Placement::dense(shape)};
  result.placement.offset = shape.product() - 1;
  for (int axis = 0; axis < shape.size(); ++axis) {
    result.placement.strides[axis] *= -1;
    result.views.emplace_back(Slice{axis, -1, std::numeric_limits<std::int64_t>::min(), -1});
  }
  return result;
}

// Axis i of the tensor is axis permutation[i] of the block.
Arrangement permuted(const Dims& shape, const Dims& permutation) {
  Arrangement result{shape, {shape, shape}, {Transpose{permutation}}};
  for (int axis = 0; axis < shape.size(); ++axis) result.block[permutation[axis]] = shape[axis];
  const Dims strides = Placement::dense(result.block).strides;
  for (int axis = 0; axis < shape.size(); ++axis) {
    result.placement.strides[axis] = strides[permutation[axis]];
  }
  return result;
}

Arrangement repeated(const Dims& shape) {
  const Dims block = before_broadcast(shape);
  Placement placement{shape, Placement::dense(block).strides};
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (block[axis] == 1) placement.strides[axis] = 0;
  }
  return {block, placement, {Expand{shape}}};
}

Arrangement arrange(const Dims& shape, Spacing spacing) {
  const int rank = shape.size();
  Dims permutation;
  switch (rank == 0 ? Spacing::Dense : spacing) {
    case Spacing::Padded: return with_gaps(shape, 1);
    case Spacing::Strided: return with_gaps(shape, 2);
    case Spacing::Reversed: return reversed(shape);
    case Spacing::Broadcast: return repeated(shape);
    case Spacing::Transposed:
      for (int axis = 0; axis < rank; ++axis) permutation.insert(0, axis);
      return permuted(shape, permutation);
    case Spacing::ChannelsLast:
      for (int axis = 0; axis < rank - 1; ++axis) permutation.push_back(axis);
      permutation.insert(std::min(1, rank - 1), rank - 1);
      return permuted(shape, permutation);
    default: return {shape, Placement::dense(shape)};
  }
}

void fill_with_guards(Array& buffer, bool is_input) {
  unsigned count = 0;
  for (std::byte& byte : buffer.bytes()) {
    byte = static_cast<std::byte>(is_input ? 0xFF : 0x42 + count++ % 53);
  }
  if (buffer.type() != DataType::String) return;
  for (std::int64_t i = 0; i < buffer.size(); ++i) {
    buffer.text(i) = is_input ? "beside an input" : "a guard, too long to be held in place";
  }
}

std::vector<GuardedTensor> stage_inputs(const Case& staged, const std::vector<Array>& inputs,
                                        const Device& device) {
  std::vector<GuardedTensor> tensors;
  tensors.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    tensors.push_back(GuardedTensor::holding(inputs[i], staged.inputs[i].spacing, device));
  }
  return tensors;
}

// Negating twice changes no number, and joins the kernel's load or its store.
Tensor run_in_session(const Operator& op, const std::vector<Tensor>& inputs, FastMath fast_math) {
  const auto node = [&](const Tensor& x) {
    if (inputs.size() == 1) return compute(op, {neg(neg(x))});
    std::vector<Tensor> operands{x};
    for (const Tensor& weight : std::span(inputs).subspan(1))
      operands.push_back(weight.to(Device()));
    return neg(neg(compute(op, operands)));
  };
  const Session session(
      Graph::capture(node, {inputs[0].info()}), inputs[0].device(),
      {.strict = true,
       .precision = fast_math.half_arithmetic ? Precision::Float16 : Precision::AsWritten,
       .winograd = fast_math.winograd});
  return session.run({inputs[0]})[0];
}

}  // namespace

GuardedTensor GuardedTensor::holding(const Array& values, Spacing spacing, const Device& device) {
  return {values.info(), spacing, device, &values};
}

GuardedTensor GuardedTensor::blank(const TensorInfo& info, Spacing spacing, const Device& device) {
  return {info, spacing, device, nullptr};
}

GuardedTensor::GuardedTensor(const TensorInfo& info, Spacing spacing, const Device& device,
                             const Array* values) {
  const Arrangement arrangement = arrange(info.shape, spacing);
  const std::int64_t size = arrangement.block.product();
  // A dense input fills its buffer, so that a sanitizer sees a read beyond either end.
  const std::int64_t guard = spacing == Spacing::Dense && values != nullptr ? 0 : kGuard;
  const std::int64_t start = guard + (spacing == Spacing::Dense ? 0 : 1 + size % 3);
  placement_ = arrangement.placement;
  placement_.offset += start;

  initial_ = Array(TensorInfo{info.type, {start + size + guard}});
  fill_with_guards(initial_, values != nullptr);
  if (values != nullptr) initial_.scatter(*values, placement_);

  buffer_ = initial_.to_tensor(device);
  view_ = reshape(slice(buffer_, 0, start, start + size), arrangement.block);
  for (const Operator& view : arrangement.views) view_ = compute(view, {view_});
}

Outcome GuardedTensor::read() const {
  const Array now(buffer_);
  Outcome outcome{now.gather(placement_)};
  Array allowed = initial_;
  allowed.scatter(outcome.values, placement_);
  if (now == allowed) return outcome;

  std::int64_t position = 0;
  while (now.has_same_bits(position, allowed)) ++position;
  outcome.stray_write = fmt::format("{} was written outside the output, {} elements from its first",
                                    now.describe(position), position - placement_.offset);
  return outcome;
}

StagedCase::StagedCase(const Case& staged, const std::vector<Array>& inputs,
                       const TensorInfo& result, const Device& device)
    : case_(staged),
      is_in_place_(staged.output_spacing == Spacing::InPlace),
      inputs_(stage_inputs(staged, inputs, device)),
      output_(is_in_place_ ? inputs_[0]
                           : GuardedTensor::blank(result, staged.output_spacing, device)) {}

std::vector<Tensor> StagedCase::inputs() const {
  std::vector<Tensor> views;
  views.reserve(inputs_.size());
  for (const GuardedTensor& input : inputs_) views.push_back(input.view());
  return views;
}

Outcome StagedCase::run() const {
  if (case_.is_in_session) {
    compute_into(Copy{}, {run_in_session(case_.op, inputs(), case_.fast_math)}, output());
  } else if (case_.layout == Layout::Strided) {
    compute_into(case_.op, inputs(), output());
  } else {
    const Tensor result = compute(case_.op, inputs_in_layout(case_, inputs()));
    compute_into(Copy{}, {result_as_strided(case_, result)}, output());
  }
  return read();
}

Outcome StagedCase::read() const {
  Outcome outcome = output_.read();
  for (std::size_t i = is_in_place_ ? 1 : 0; i < inputs_.size(); ++i) {
    if (!inputs_[i].is_unchanged()) outcome.stray_write = fmt::format("input {} was changed", i);
  }
  return outcome;
}

}  // namespace tercet::conformance
