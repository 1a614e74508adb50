#include "python/dlpack.hpp"

#include <algorithm>
#include <array>

#include "python/numpy.hpp"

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
  if (row == kCodes.end())
    throw nb::buffer_error("strings and the narrow types are not shared by DLPack; use numpy()");
  return {static_cast<std::uint8_t>(row->second), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

// Over a Strided CPU tensor's memory, which it keeps alive.
nb::ndarray<> lend_memory_of(const Tensor& tensor) {
  static std::max_align_t nothing;  // Consumers take a null address for a missing one.
  void* const data = tensor.address();
  const std::vector<std::size_t> shape(tensor.shape().begin(), tensor.shape().end());
  return {data == nullptr ? &nothing : data,
          shape.size(),
          shape.data(),
          nb::cast(tensor, nb::rv_policy::copy),
          tensor.strides().begin(),
          dlpack_type(tensor.type()),
          nb::device::cpu::value};
}

}  // namespace

nb::object to_dlpack(const Tensor& tensor, const nb::kwargs& options) {
  const nb::object wants_copy = options.attr("pop")("copy", nb::none());
  const bool is_as_it_is =
      tensor.layout() == Layout::Strided && tensor.device().info().kind == DeviceKind::Cpu;
  // PyTorch has no negative strides, and some of its releases abort on them.
  const bool must_copy = !is_as_it_is || tensor.is_read_only() ||
                         std::ranges::any_of(tensor.strides(), [](auto s) { return s < 0; });
  if (must_copy && wants_copy.is(Py_False))
    throw nb::buffer_error(
        "only a strided CPU tensor that is neither reversed nor read-only can be shared");
  const Tensor lent = must_copy || wants_copy.is(Py_True) ? copy(strided_on_cpu(tensor)) : tensor;
  return nb::ndarray<nb::array_api>(lend_memory_of(lent))
      .cast(nb::rv_policy::reference)
      .attr("__dlpack__")(**options);
}

}  // namespace tercet::python
