// What the files of the extension module tercet._core share: the arguments that Python may give in
// several forms.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <tuple>

#include "tercet/tercet.hpp"

namespace tercet::python {

namespace nb = nanobind;
using namespace nb::literals;

/// For each call that may compute or wait.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void bind_types(nb::module_& module);
void bind_tensor(nb::module_& module);
void bind_functions(nb::module_& module);
void bind_layers(nb::module_& module);
void bind_sessions(nb::module_& module);
void bind_inference(nb::module_& module);

/// An argument that is converted once the call is under way, so that a failure can say why.
template <class T>
class Argument {
 public:
  Argument() = default;
  explicit Argument(nb::handle object) : object_(nb::borrow(object)) {}

  /// Needs the GIL. None gives a T's default.
  T get() const;
  nb::handle object() const { return object_; }

 private:
  nb::object object_;  // Owned, since a sequence may make its items on the fly.
};

template <>
Tensor Argument<Tensor>::get() const;
template <>
TensorOrScalar Argument<TensorOrScalar>::get() const;
template <>
DataType Argument<DataType>::get() const;
template <>
Device Argument<Device>::get() const;

using Array = Argument<Tensor>;
using Operand = Argument<TensorOrScalar>;
using TypeName = Argument<DataType>;
using DeviceName = Argument<Device>;

/// Array::get(), but without the copy that keeps a read-only array from being written.
Tensor borrow_for_reading(nb::handle object);

/// A plain number as a tensor of `type` and rank 0. Anything else as Array::get() gives it.
Tensor in_type(const Array& array, DataType type);

/// A function of the package's Python half.
nb::object helper(const char* module, const char* name);

// How a C++ parameter of type T is taken from Python.
template <class T>
struct Parameter {
  using Type = T;
  static const T& get(const T& value) { return value; }
};
template <class T>
requires std::same_as<T, Tensor> || std::same_as<T, TensorOrScalar> || std::same_as<T, DataType>
struct Parameter<T> {
  using Type = Argument<T>;
  static T get(const Type& argument) { return argument.get(); }
};

/// Binds `function`, converting its arguments with the GIL and running it without.
template <class Scope, class Result, class... Parameters, class... Extras>
void def(Scope& scope, const char* name, Result (*function)(Parameters...),
         const Extras&... extras) {
  scope.def(
      name,
      [function](const typename Parameter<std::decay_t<Parameters>>::Type&... arguments) {
        const std::tuple<std::decay_t<Parameters>...> converted{
            Parameter<std::decay_t<Parameters>>::get(arguments)...};
        const nb::gil_scoped_release released;
        return std::apply(function, converted);
      },
      extras...);
}

}  // namespace tercet::python

namespace nanobind::detail {

template <class T>
constexpr auto tercet_argument_name() {
  if constexpr (std::same_as<T, tercet::DataType>) {
    return const_name("tercet._core.DataType | DTypeLike");
  } else if constexpr (std::same_as<T, tercet::Device>) {
    return const_name("tercet._core.Device | str");
  } else {
    return const_name("tercet._core.Tensor | ArrayLike");
  }
}

template <class T>
struct type_caster<tercet::python::Argument<T>> {
  NB_TYPE_CASTER(tercet::python::Argument<T>, tercet_argument_name<T>())

  bool from_python(handle object, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value = Value(object);
    return true;
  }
};

/// A tuple in Python. Any sequence of integers, or one integer, is taken.
template <>
struct type_caster<tercet::Dims> {
  NB_TYPE_CASTER(tercet::Dims, io_name("int | collections.abc.Sequence[int]", "tuple[int, ...]"))

  bool from_python(handle object, std::uint32_t flags, cleanup_list* cleanup) noexcept {
    make_caster<std::vector<std::int64_t>> many;
    if (!many.from_python(object, flags, cleanup)) {
      make_caster<std::int64_t> one;
      if (!one.from_python(object, flags, cleanup)) return false;
      many.value = {one.value};
    }
    if (many.value.size() > tercet::kMaxRank) return false;
    value = tercet::Dims(many.value);
    return true;
  }

  static handle from_cpp(const tercet::Dims& dims, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    const object items = steal(make_caster<std::vector<std::int64_t>>::from_cpp(
        std::vector(dims.begin(), dims.end()), rv_policy::move, nullptr));
    return items.is_valid() ? PySequence_Tuple(items.ptr()) : nullptr;
  }
};

}  // namespace nanobind::detail
