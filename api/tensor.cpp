// The parts of Tensor that allocate, move or read memory.
#include "tercet/tensor.hpp"

#include <algorithm>

#include "api/backends.hpp"
#include "api/layouts/structure.hpp"
#include "core/base/fail.hpp"
#include "core/ir/builder.hpp"
#include "core/tensor/container.hpp"
#include "scheduler/direct.hpp"
#include "tercet/layouts.hpp"

namespace tercet {

Tensor Tensor::empty(const TensorInfo& info, const Device& device) {
  check_info(info);
  return allocate_tensor(info,
                         info.type == DataType::String ? default_cpu() : Internal::backend(device));
}

Tensor Tensor::empty_for(std::size_t value_count, const TensorInfo& info) {
  check_info(info);
  if (static_cast<std::int64_t>(value_count) != info.shape.product()) {
    reject("Tensor::from: there are {} values, but shape {} holds {}", value_count, info.shape,
           info.shape.product());
  }
  return empty(info);
}

Tensor Tensor::from_bytes(std::span<const std::byte> bytes, const TensorInfo& info) {
  check_info(info);
  if (info.type == DataType::String) reject("strings cannot be made from raw bytes; use from()");
  if (bytes.size() != byte_size(info)) {
    reject("there are {} bytes of data, but {} takes {}", bytes.size(), info, byte_size(info));
  }
  Tensor tensor = empty(info);
  std::copy(bytes.begin(), bytes.end(), tensor.bytes().begin());
  return tensor;
}

Tensor Tensor::wrap(void* data, const TensorInfo& info, const Dims& byte_strides,
                    std::shared_ptr<void> owner) {
  View view = in_context([] { return "Tensor::wrap"; },
                         [&] { return view_of_callers(info, byte_strides); });
  const std::size_t alignment = size_of(real_type_of(info.type));
  if ((data == nullptr && view.size() > 0) ||
      reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    reject("Tensor::wrap: the address is null, or not a multiple of {} bytes as {} needs",
           alignment, info.type);
  }
  const Footprint span = footprint(view);
  const auto width = static_cast<std::int64_t>(size_of(info.type));
  view.offset = -span.begin;
  std::byte* const lowest = static_cast<std::byte*>(data) + span.begin * width;
  return Internal::tensor(
      {view, default_cpu(), borrow_host(lowest, span.size() * width, std::move(owner))});
}

Device Tensor::device() const {
  if (layout() != Layout::Strided) return layouts::values_of(*this).device();
  const TensorState& state = Internal::state(*this);
  return state.builder ? Device() : Internal::device(state.backend);
}

Tensor Tensor::to(const Device& device) const {
  if (is_container(*this))
    return with_tensors(*this, [&](const Tensor& item) { return item.to(device); });
  if (const StructuredTensor* structured = Internal::structured(*this))
    return layouts::compose(structured->structure, structured->values.to(device));
  // In a captured function it is the session that places tensors.
  return Internal::state(*this).builder ? *this : transfer(*this, Internal::backend(device));
}

std::span<std::byte> Tensor::bytes() const {
  if (type() == DataType::String)
    reject("a string tensor has no raw bytes; use data<std::string>()");
  return bytes_of(type());
}

void* Tensor::address() const {
  const TensorState& state = Internal::state(*this);
  if (state.builder) reject("a tensor inside Graph::capture has no memory");
  if (!state.backend->is_host()) {
    reject("the tensor is on {}; use to_vector(), or move it to the CPU with to()",
           state.backend->info().name);
  }
  if (size() == 0) return nullptr;
  const BufferPtr copy = state.buffer->aligned_copy(true);
  return (copy ? copy : state.buffer)->host_data() + state.view.offset * size_of(type());
}

std::span<std::byte> Tensor::bytes_of(DataType expected) const {
  auto* const first = static_cast<std::byte*>(address());
  if (type() != expected) reject("the tensor has type {}, but was read as {}", type(), expected);
  if (!is_contiguous()) reject("the tensor is a strided view; use to_vector() or contiguous()");
  return {first, byte_size(info())};
}

Tensor Tensor::readable() const {
  if (layout() == Layout::Jagged) return values().readable();
  if (layout() != Layout::Strided) return to_layout(*this, Layout::Strided).readable();
  const TensorState& state = Internal::state(*this);
  if (state.builder) return state.builder->read(state.value);
  const Tensor host = state.backend->is_host() ? *this : transfer(*this, default_cpu());
  // A copy turns every non-zero byte into 1, which is all that a C++ bool may hold.
  return host.is_contiguous() && type() != DataType::Bool ? host : packed_copy(host);
}

}  // namespace tercet
