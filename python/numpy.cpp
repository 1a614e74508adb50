#include "python/numpy.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>

namespace tercet::python {
namespace {

constexpr const char* kTensorCapsule = "tercet.Tensor";

struct NumpyType {
  DataType type;
  char kind;  // With the size, this also finds a type's other names, such as longlong for int64.
  int number;
};

constexpr auto kNumpyTypes = std::to_array<NumpyType>({
    {DataType::Float, 'f', NPY_FLOAT32},
    {DataType::Int64, 'i', NPY_INT64},
    {DataType::Float16, 'f', NPY_FLOAT16},
    {DataType::Double, 'f', NPY_FLOAT64},
    {DataType::Int8, 'i', NPY_INT8},
    {DataType::Int16, 'i', NPY_INT16},
    {DataType::Int32, 'i', NPY_INT32},
    {DataType::Uint8, 'u', NPY_UINT8},
    {DataType::Uint16, 'u', NPY_UINT16},
    {DataType::Uint32, 'u', NPY_UINT32},
    {DataType::Uint64, 'u', NPY_UINT64},
    {DataType::Complex64, 'c', NPY_COMPLEX64},
    {DataType::Complex128, 'c', NPY_COMPLEX128},
    {DataType::Bool, 'b', NPY_BOOL},
});

DataType type_of(PyArrayObject* array) {
  // Another package's type, such as a float8, may have the kind of one of NumPy's own.
  if (PyArray_TYPE(array) >= NPY_USERDEF || !PyArray_ISNOTSWAPPED(array))
    return DataType::Undefined;
  const auto* row = std::ranges::find_if(kNumpyTypes, [&](const NumpyType& each) {
    return each.kind == PyArray_DESCR(array)->kind &&
           std::cmp_equal(size_of(each.type), PyArray_ITEMSIZE(array));
  });
  return row == kNumpyTypes.end() ? DataType::Undefined : row->type;
}

// The last holder may be any thread, and may outlive the interpreter.
std::shared_ptr<void> reference_to(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (!nb::is_alive()) return;
            if (const nb::gil_scoped_acquire with_gil; with_gil) Py_DECREF(held);
          }};
}

// `type` has the tensor's width.
nb::object view_as(const Tensor& tensor, DataType type) {
  static std::max_align_t nothing;  // For a null address, NumPy would allocate.
  void* const data = tensor.address();
  Dims strides = tensor.strides();
  for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(size_of(type));
  const int number = std::ranges::find(kNumpyTypes, type, &NumpyType::type)->number;
  nb::object array =
      nb::steal(PyArray_New(&PyArray_Type, tensor.rank(), tensor.shape().begin(), number,
                            strides.begin(), data == nullptr ? &nothing : data, 0,
                            tensor.is_read_only() ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
  if (!array.is_valid()) throw nb::python_error();
  nb::capsule owner(new Tensor(tensor), kTensorCapsule,
                    [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), owner.release().ptr()) !=
      0)
    throw nb::python_error();
  return array;
}

// The tensor that view_as() made the array of, unless that has been changed since. A session knows
// its caches by their tensors.
Tensor tensor_behind(PyArrayObject* array, DataType type) {
  PyObject* const base = PyArray_BASE(array);
  if (base == nullptr || PyCapsule_IsValid(base, kTensorCapsule) == 0) return {};
  const auto& tensor = *static_cast<const Tensor*>(PyCapsule_GetPointer(base, kTensorCapsule));
  const auto is_same_stride = [&](std::int64_t elements, std::int64_t bytes) {
    return elements * PyArray_ITEMSIZE(array) == bytes;
  };
  const bool is_same =
      tensor.type() == type && tensor.address() == PyArray_DATA(array) &&
      std::ranges::equal(tensor.shape(), std::span(PyArray_DIMS(array), PyArray_NDIM(array))) &&
      std::ranges::equal(tensor.strides(), std::span(PyArray_STRIDES(array), PyArray_NDIM(array)),
                         is_same_stride);
  return is_same ? tensor : Tensor();
}

nb::object array_of_strings(const Tensor& tensor) {
  nb::list texts;
  for (const std::string& text : tensor.to_vector<std::string>())
    texts.append(nb::bytes(text.data(), text.size()));
  return helper("tercet._arrays", "array_of_strings")(texts, tensor.shape());
}

}  // namespace

void import_numpy() {
  if (_import_array() != 0) throw nb::python_error();
}

Tensor share_numpy_array(nb::handle object, bool must_be_writable) {
  if (!PyArray_CheckExact(object.ptr())) return {};
  auto* const array = reinterpret_cast<PyArrayObject*>(object.ptr());
  const DataType type = type_of(array);
  if (type == DataType::Undefined || (must_be_writable && !PyArray_ISWRITEABLE(array))) return {};
  if (Tensor own = tensor_behind(array, type); own.defined()) return own;
  // NumPy's own flag calls every empty array aligned.
  const auto address = reinterpret_cast<std::uintptr_t>(PyArray_DATA(array));
  if (address % PyDataType_ALIGNMENT(PyArray_DESCR(array)) != 0) return {};
  const Dims strides(std::span(PyArray_STRIDES(array), PyArray_NDIM(array)));
  const auto is_whole = [&](std::int64_t stride) { return stride % PyArray_ITEMSIZE(array) == 0; };
  const bool is_contiguous = PyArray_IS_C_CONTIGUOUS(array);
  if (!is_contiguous && !std::ranges::all_of(strides, is_whole)) return {};
  return Tensor::wrap(PyArray_DATA(array),
                      {type, Dims(std::span(PyArray_DIMS(array), PyArray_NDIM(array)))},
                      is_contiguous ? Dims() : strides, reference_to(object));
}

nb::object to_numpy(const Tensor& tensor) {
  const Tensor host = strided_on_cpu(tensor);
  if (host.type() == DataType::String) return array_of_strings(host);
  if (std::ranges::find(kNumpyTypes, host.type(), &NumpyType::type) != kNumpyTypes.end())
    return view_as(host, host.type());
  return view_as(host, size_of(host.type()) == 1 ? DataType::Uint8 : DataType::Uint16)
      .attr("view")(nb::cast(host.type()).attr("dtype"));
}

Tensor strided_on_cpu(const Tensor& tensor) {
  const bool is_on_cpu = tensor.device().info().kind == DeviceKind::Cpu;
  if (is_on_cpu && tensor.layout() == Layout::Strided) return tensor;
  const nb::gil_scoped_release released;
  return to_layout(is_on_cpu ? tensor : tensor.to(Device()), Layout::Strided);
}

}  // namespace tercet::python
