#include "core/tensor/handles.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/fail.hpp"
#include "core/extents/shape.hpp"
#include "core/tensor/container.hpp"

namespace tercet {
namespace {

constexpr Dims kNoAxes;

// Whoever takes a symbolic tensor's extents as plain numbers may build on them.
const View& pinned_view(const TensorState& state) {
  if (state.symbolic_shape) state.symbolic_shape->pinned();
  return state.view;
}

}  // namespace

const TensorState& Internal::state(const Tensor& tensor) {
  if (!tensor.defined()) reject("the tensor is undefined");
  if (tensor.state_->structured) reject_layout(tensor.layout());
  if (tensor.state_->container) reject("a tensor is expected, but this is {}", kind_of(tensor));
  return *tensor.state_;
}

Tensor Internal::tensor(TensorState state) {
  Tensor tensor;
  tensor.state_ = std::make_shared<const TensorState>(std::move(state));
  return tensor;
}

BufferPtr allocate_elements(const TensorInfo& info, Backend& backend) {
  return info.type == DataType::String ? allocate_strings(info.shape.product())
                                       : backend.allocate(byte_size(info));
}

Tensor allocate_tensor(const TensorInfo& info, const BackendPtr& backend) {
  return Internal::tensor({View::dense(info), backend, allocate_elements(info, *backend)});
}

bool overlap(const Buffer& buffer_a, const View& a, const Buffer& buffer_b, const View& b) {
  if (&buffer_a != &buffer_b &&
      (buffer_a.host_data() == nullptr || buffer_b.host_data() == nullptr))
    return false;
  const auto addresses = [](const Buffer& buffer, const View& view) {
    const auto start = reinterpret_cast<std::uintptr_t>(buffer.host_data());
    const Footprint span = footprint(view);
    return std::pair(start + span.begin * size_of(view.type),
                     start + span.end * size_of(view.type));
  };
  const auto [a_begin, a_end] = addresses(buffer_a, a);
  const auto [b_begin, b_end] = addresses(buffer_b, b);
  return std::max(a_begin, b_begin) < std::min(a_end, b_end);
}

bool same_contents(const Tensor& a, const Tensor& b) {
  if (a.info() != b.info()) return false;
  const auto start = [](const TensorState& state) {
    return state.buffer->host_data() + state.view.offset * size_of(state.view.type);
  };
  if (a.type() == DataType::String) {
    const auto* left = reinterpret_cast<const std::string*>(start(Internal::state(a)));
    return std::equal(left, left + a.size(),
                      reinterpret_cast<const std::string*>(start(Internal::state(b))));
  }
  return std::memcmp(start(Internal::state(a)), start(Internal::state(b)), byte_size(a.info())) ==
         0;
}

std::vector<TensorInfo> infos_of(std::span<const Tensor> tensors) {
  std::vector<TensorInfo> infos;
  infos.reserve(tensors.size());
  for (const Tensor& tensor : tensors) infos.push_back(tensor.info());
  return infos;
}

std::string to_string(const TensorInfo& info) {
  if (info.layout == Layout::Strided) return fmt::format("{}{}", info.type, info.shape);
  return to_string(ValueInfo{"", info.type, info.shape, info.layout, info.layout_options});
}

TensorInfo Tensor::info() const {
  const StructuredTensor* structured = Internal::structured(*this);
  if (structured == nullptr) return {type(), shape()};
  return {type(), shape(), structured->layout, structured->options};
}

Layout Tensor::layout() const {
  const StructuredTensor* structured = Internal::structured(*this);
  return structured == nullptr ? Layout::Strided : structured->layout;
}

std::int64_t Tensor::size() const {
  if (!defined()) return 0;
  if (layout() != Layout::Jagged) return shape().product();
  const Tensor& values = state_->structured->values;
  if (values.state_->builder) reject("inside Graph::capture a jagged tensor's size is not known");
  return values.size();
}

DataType Tensor::type() const { return defined() ? state_->view.type : DataType::Undefined; }
int Tensor::rank() const { return defined() ? state_->view.rank() : 0; }
const Dims& Tensor::shape() const { return defined() ? pinned_view(*state_).shape : kNoAxes; }
const Dims& Tensor::strides() const { return defined() ? pinned_view(*state_).strides : kNoAxes; }
bool Tensor::is_read_only() const { return defined() && state_->is_read_only; }

bool Tensor::is_contiguous() const {
  return defined() && !state_->structured && state_->view.is_contiguous();
}

}  // namespace tercet
