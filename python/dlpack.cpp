#include "python/dlpack.hpp"

#include <algorithm>
#include <array>

namespace tercet::python {
namespace {

using Code = nb::dlpack::dtype_code;

constexpr auto kCodes = std::to_array<std::pair<DataType, Code>>({
    {DataType::Float, Code::Float},
    {DataType::Float16, Code::Float},
    {DataType::Double, Code::Float},
    {DataType::BFloat16, Code::Bfloat},
    {DataType::Int8, Code::Int},
    {DataType::Int16, Code::Int},
    {DataType::Int32, Code::Int},
    {DataType::Int64, Code::Int},
    {DataType::Uint8, Code::UInt},
    {DataType::Uint16, Code::UInt},
    {DataType::Uint32, Code::UInt},
    {DataType::Uint64, Code::UInt},
    {DataType::Complex64, Code::Complex},
    {DataType::Complex128, Code::Complex},
    {DataType::Bool, Code::Bool},
});

nb::dlpack::dtype dlpack_type(DataType type) {
  const auto* row = std::ranges::find(kCodes, type, &std::pair<DataType, Code>::first);
  if (row == kCodes.end()) throw nb::buffer_error("DLPack has no strings; use numpy()");
  return {static_cast<std::uint8_t>(row->second), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

template <class Foreign>
Tensor share_as(nb::handle array) {
  auto foreign = std::make_shared<Foreign>();
  if (!nb::try_cast(array, *foreign, false)) return {};
  const auto* row = std::ranges::find_if(
      kCodes, [&](const auto& each) { return dlpack_type(each.first) == foreign->dtype(); });
  if (row == kCodes.end()) return {};
  const std::size_t alignment = foreign->itemsize() / (row->second == Code::Complex ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(foreign->data()) % alignment != 0) return {};

  const TensorInfo info{row->first, Dims(std::span(foreign->shape_ptr(), foreign->ndim()))};
  Dims strides(std::span(foreign->stride_ptr(), foreign->ndim()));
  for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(foreign->itemsize());
  void* const data = const_cast<void*>(static_cast<const void*>(foreign->data()));
  return Tensor::wrap(data, info, strides, std::move(foreign));
}

}  // namespace

Tensor share_memory_of(nb::handle array, bool must_be_writable) {
  return must_be_writable ? share_as<nb::ndarray<nb::device::cpu>>(array)
                          : share_as<nb::ndarray<nb::device::cpu, nb::ro>>(array);
}

nb::ndarray<> lend_memory_of(const Tensor& tensor, DataType type) {
  static std::max_align_t nothing;  // Consumers take a null address for a missing one.
  void* const data = tensor.address();
  const std::vector<std::size_t> shape(tensor.shape().begin(), tensor.shape().end());
  return {data == nullptr ? &nothing : data,
          shape.size(),
          shape.data(),
          nb::cast(tensor, nb::rv_policy::copy),
          tensor.strides().begin(),
          dlpack_type(type),
          nb::device::cpu::value};
}

}  // namespace tercet::python
