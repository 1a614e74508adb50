// Tensor, and its ways in from Python and out again.
#include <nanobind/stl/pair.h>

#include "python/dlpack.hpp"
#include "python/numpy.hpp"

namespace tercet::python {
namespace {

using TensorClass = nb::class_<Tensor>;
using BinaryFunction = Tensor (*)(const TensorOrScalar&, const TensorOrScalar&);

Tensor convert(nb::handle object, bool must_be_writable) {
  if (nb::isinstance<Tensor>(object)) return nb::cast<Tensor>(object);
  if (Tensor shared = share_numpy_array(object, must_be_writable); shared.defined()) return shared;
  return nb::cast<Tensor>(helper("tercet._arrays", "to_tensor")(object));
}

void bind_conversions(TensorClass& tensor) {
  tensor
      .def(
          "__init__",
          [](Tensor* self, const Array& values) {
            new (self) Tensor(convert(values.object(), true));
          },
          "values"_a,
          "Shares the memory of a NumPy array or a PyTorch CPU tensor, whatever its strides, and "
          "of SciPy's and PyTorch's sparse ones. Copies a read-only array, and anything else that "
          "NumPy can make an array of.")
      .def(
          "to",
          [](const Tensor& self, const DeviceName& name) {
            const Device device = name.get();
            const nb::gil_scoped_release released;
            return self.to(device);
          },
          "device"_a, "A contiguous copy on `device`, or the same memory if it is there already.")
      .def("numpy", to_numpy, nb::sig("def numpy(self) -> NDArray[typing.Any]"),
           "A view of a strided CPU tensor's memory. Of any other, and of strings, a dense copy.")
      .def(
          "__array__",
          [](const Tensor& self, nb::handle dtype, nb::handle copy) {
            return helper("tercet._arrays", "as_array")(self, dtype, copy);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none(),
          nb::sig("def __array__(self, dtype: typing.Any = None, copy: bool | None = None) -> "
                  "NDArray[typing.Any]"))
      .def("__dlpack__", to_dlpack,
           nb::sig("def __dlpack__(self, **options: typing.Any) -> typing.Any"))
      .def("__dlpack_device__", [](const Tensor&) { return std::pair(nb::device::cpu::value, 0); })
      .def("__float__", [](const Tensor& self) { return nb::float_(to_numpy(self)); })
      .def("__int__", [](const Tensor& self) { return nb::int_(to_numpy(self)); })
      .def("__len__",
           [](const Tensor& self) {
             if (self.rank() == 0)
               throw Error(ErrorCode::InvalidType, "a tensor of rank 0 has no length");
             return self.shape()[0];
           })
      .def("__bool__",
           [](const Tensor& self) { return static_cast<bool>(nb::bool_(to_numpy(self))); })
      .def(
          "__repr__", [](const Tensor& self) { return "<Tensor " + to_string(self) + ">"; },
          WithoutGil());
}

void bind_properties(TensorClass& tensor) {
  tensor.def_prop_ro("dtype", &Tensor::type, "The type of its elements.")
      .def_prop_ro("shape", &Tensor::shape, "Its extents. A jagged tensor's axis 1 has -1.")
      .def_prop_ro("ndim", &Tensor::rank, "The number of axes.")
      .def_prop_ro("size", &Tensor::size, "The number of elements, implicit zeros included.")
      .def_prop_ro("strides", &Tensor::strides, "In elements.")
      .def_prop_ro("is_contiguous", &Tensor::is_contiguous,
                   "Whether it is row-major, with no gaps.")
      .def_prop_ro("is_read_only", &Tensor::is_read_only,
                   "Whether it is a cache that shares its rows with other results.")
      .def_prop_ro("device", &Tensor::device, "Where its memory is.")
      .def_prop_ro("layout", &Tensor::layout, "How its elements are stored.")
      .def("values", &Tensor::values, "The stored values of a layout other than Strided.")
      .def("indices", &Tensor::indices, "The indices of a sparse tensor.")
      .def("offsets", &Tensor::offsets, "The offsets of a compressed or jagged tensor.");
  def(
      tensor, "with_values",
      +[](const Tensor& self, const Tensor& values) { return self.with_values(values); },
      "values"_a, "The same indices over other values.");
  def(
      tensor, "to_layout",
      +[](const Tensor& self, Layout layout, const Dims& block, DataType index_type,
          int dense_rank) {
        return to_layout(self, layout, {block, index_type, dense_rank});
      },
      "layout"_a, nb::kw_only(), "block"_a = Dims(), "index_type"_a = nb::none(),
      "dense_rank"_a = 0, "The same elements in another layout, on the same device.");
}

void def_operator(TensorClass& tensor, const std::string& name, BinaryFunction function,
                  bool is_reflected) {
  tensor.def(("__" + name + "__").c_str(),
             [=](const Tensor& self, const Operand& other) {
               const TensorOrScalar operand = other.get();
               const nb::gil_scoped_release released;
               return is_reflected ? function(operand, self) : function(self, operand);
             },
             nb::is_operator());
}

// As in NumPy, these are logical on bools.
template <BinaryFunction Logical, BinaryFunction Bitwise>
Tensor by_type(const TensorOrScalar& a, const TensorOrScalar& b) {
  const auto& tensor =
      std::get<Tensor>((std::holds_alternative<Tensor>(a.value()) ? a : b).value());
  return tensor.type() == DataType::Bool ? Logical(a, b) : Bitwise(a, b);
}

void bind_operators(TensorClass& tensor) {
  const std::vector<std::pair<std::string, BinaryFunction>> arithmetic{
      {"add", add},
      {"sub", subtract},
      {"mul", multiply},
      {"truediv", divide},
      {"pow", pow},
      {"mod", modulo},
      {"lshift", shift_left},
      {"rshift", shift_right},
      {"and", by_type<logical_and, bitwise_and>},
      {"or", by_type<logical_or, bitwise_or>},
      {"xor", by_type<logical_xor, bitwise_xor>}};
  for (const auto& [name, function] : arithmetic) {
    def_operator(tensor, name, function, false);
    def_operator(tensor, "r" + name, function, true);
  }
  const std::vector<std::pair<std::string, BinaryFunction>> comparisons{
      {"eq", equal},      {"ne", not_equal}, {"lt", less},
      {"le", less_equal}, {"gt", greater},   {"ge", greater_equal}};
  for (const auto& [name, function] : comparisons) def_operator(tensor, name, function, false);
  def(tensor, "__matmul__", matmul);
  def(
      tensor, "__rmatmul__", +[](const Tensor& self, const Tensor& a) { return matmul(a, self); });
  def(tensor, "__neg__", neg);
  def(tensor, "__abs__", static_cast<Tensor (*)(const Tensor&)>(abs));
  def(
      tensor, "__invert__", +[](const Tensor& x) {
        return x.type() == DataType::Bool ? logical_not(x) : bitwise_not(x);
      });
  // So that `array + tensor` comes here, and `array += tensor` fails instead of rebinding `array`.
  tensor.attr("__array_ufunc__") = nb::none();
}

// The package's Python half makes tensors with these.
void bind_makers(nb::module_& module) {
  nb::module_ makers = module.def_submodule("_makers");
  makers.def("share", [](nb::handle array, DataType type) -> std::optional<Tensor> {
    Tensor shared = share_numpy_array(array, true);
    if (!shared.defined()) return std::nullopt;
    if (type == shared.type()) return shared;
    Dims strides = shared.strides();
    for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(size_of(type));
    return Tensor::wrap(shared.address(), {type, shared.shape()}, strides,
                        std::make_shared<Tensor>(shared));
  });
  makers.def("strings", [](const std::vector<nb::bytes>& texts, const Dims& shape) {
    std::vector<std::string> values;
    values.reserve(texts.size());
    for (const nb::bytes& text : texts) values.emplace_back(text.c_str(), text.size());
    return Tensor::from(values, shape);
  });
}

}  // namespace

template <>
Tensor Argument<Tensor>::get() const {
  return object_.is_none() ? Tensor() : convert(object_, true);
}

template <>
TensorOrScalar Argument<TensorOrScalar>::get() const {
  PyObject* const object = object_.ptr();
  if (PyBool_Check(object)) return object == Py_True;
  if (PyFloat_Check(object)) return PyFloat_AsDouble(object);
  if (!PyLong_Check(object)) return convert(object_, false);
  if (std::int64_t number = 0; nb::try_cast(object_, number)) return number;
  if (std::uint64_t number = 0; nb::try_cast(object_, number)) return number;
  throw Error(ErrorCode::InvalidArgument, "an integer has more than 64 bits");
}

Tensor in_type(const Array& array, DataType type) {
  const TensorOrScalar given = array.object().is_none() ? Tensor() : Operand(array.object()).get();
  if (const auto* tensor = std::get_if<Tensor>(&given.value())) return *tensor;
  return where(Tensor::from<bool>({true}, {}), given, Tensor::empty({type, {}}));
}

Tensor borrow_for_reading(nb::handle object) { return convert(object, false); }

void bind_tensor(nb::module_& module) {
  TensorClass tensor(module, "Tensor",
                     "A handle to typed memory on a device. Views share it. Work on a GPU is "
                     "queued, and reading a result waits for it.");
  bind_conversions(tensor);
  bind_properties(tensor);
  bind_operators(tensor);
  bind_makers(module);
}

}  // namespace tercet::python
