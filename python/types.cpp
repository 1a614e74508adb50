// Enumerations and devices.
#include <nanobind/stl/filesystem.h>

#include "python/bindings.hpp"

namespace tercet::python {
namespace {

void bind_enumerations(nb::module_& module) {
  nb::enum_<DataType>(module, "DataType", "An element type, with ONNX's name and number.")
      .value("Undefined", DataType::Undefined)
      .value("Float", DataType::Float)
      .value("Uint8", DataType::Uint8)
      .value("Int8", DataType::Int8)
      .value("Uint16", DataType::Uint16)
      .value("Int16", DataType::Int16)
      .value("Int32", DataType::Int32)
      .value("Int64", DataType::Int64)
      .value("String", DataType::String)
      .value("Bool", DataType::Bool)
      .value("Float16", DataType::Float16)
      .value("Double", DataType::Double)
      .value("Uint32", DataType::Uint32)
      .value("Uint64", DataType::Uint64)
      .value("Complex64", DataType::Complex64)
      .value("Complex128", DataType::Complex128)
      .value("BFloat16", DataType::BFloat16)
      .value("Float8E4M3FN", DataType::Float8E4M3FN)
      .value("Float8E4M3FNUZ", DataType::Float8E4M3FNUZ)
      .value("Float8E5M2", DataType::Float8E5M2)
      .value("Float8E5M2FNUZ", DataType::Float8E5M2FNUZ)
      .value("Uint4", DataType::Uint4)
      .value("Int4", DataType::Int4)
      .value("Float4E2M1", DataType::Float4E2M1)
      .value("Float8E8M0", DataType::Float8E8M0)
      .value("Uint2", DataType::Uint2)
      .value("Int2", DataType::Int2)
      .def_prop_ro(
          "dtype", [](DataType type) { return helper("tercet._arrays", "numpy_type_of")(type); },
          nb::sig("def dtype(self) -> numpy.dtype[typing.Any]"),
          "NumPy's type, so that NumPy takes a DataType.");
  nb::enum_<Layout>(module, "Layout", "How elements are stored, with PyTorch's name and number.")
      .value("Strided", Layout::Strided)
      .value("Sparse", Layout::Sparse)
      .value("SparseCsr", Layout::SparseCsr)
      .value("Mkldnn", Layout::Mkldnn)
      .value("SparseCsc", Layout::SparseCsc)
      .value("SparseBsr", Layout::SparseBsr)
      .value("SparseBsc", Layout::SparseBsc)
      .value("Jagged", Layout::Jagged);
  nb::enum_<DeviceKind>(module, "DeviceKind", "The API that a device is reached through.")
      .value("Cpu", DeviceKind::Cpu)
      .value("OpenCl", DeviceKind::OpenCl)
      .value("Vulkan", DeviceKind::Vulkan);
  nb::enum_<Precision>(module, "Precision", "How a session stores the tensors between its kernels.")
      .value("AsWritten", Precision::AsWritten)
      .value("Float16", Precision::Float16);
}

void bind_operator_options(nb::module_& module) {
  nb::enum_<ScatterOp>(module, "ScatterOp", "How an update meets the element that is there.")
      .value("Replace", ScatterOp::Replace)
      .value("Add", ScatterOp::Add)
      .value("Multiply", ScatterOp::Multiply)
      .value("Min", ScatterOp::Min)
      .value("Max", ScatterOp::Max);
  nb::enum_<PadMode>(module, "PadMode", "As ONNX's Pad has them.")
      .value("Constant", PadMode::Constant)
      .value("Reflect", PadMode::Reflect)
      .value("Edge", PadMode::Edge)
      .value("Wrap", PadMode::Wrap);
  nb::enum_<PoolOp>(module, "PoolOp", "What pool() takes from each window.")
      .value("Max", PoolOp::Max)
      .value("Average", PoolOp::Average)
      .value("ArgMax", PoolOp::ArgMax);
  nb::enum_<Interpolation>(module, "Interpolation", "ONNX's mode of Resize.")
      .value("Nearest", Interpolation::Nearest)
      .value("Linear", Interpolation::Linear)
      .value("Cubic", Interpolation::Cubic);
  nb::enum_<ResizeCoordinates>(module, "ResizeCoordinates",
                               "ONNX's coordinate_transformation_mode.")
      .value("HalfPixel", ResizeCoordinates::HalfPixel)
      .value("HalfPixelSymmetric", ResizeCoordinates::HalfPixelSymmetric)
      .value("PytorchHalfPixel", ResizeCoordinates::PytorchHalfPixel)
      .value("AlignCorners", ResizeCoordinates::AlignCorners)
      .value("Asymmetric", ResizeCoordinates::Asymmetric)
      .value("TfHalfPixelForNearest", ResizeCoordinates::TfHalfPixelForNearest)
      .value("CropAndResize", ResizeCoordinates::CropAndResize);
  nb::enum_<NearestRounding>(module, "NearestRounding", "ONNX's nearest_mode.")
      .value("HalfDown", NearestRounding::HalfDown)
      .value("HalfUp", NearestRounding::HalfUp)
      .value("Floor", NearestRounding::Floor)
      .value("Ceil", NearestRounding::Ceil);
}

void bind_devices(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "DeviceInfo", "What a device is, as `tercet devices` shows it.")
      .def_ro("name", &DeviceInfo::name)
      .def_ro("kind", &DeviceInfo::kind)
      .def_ro("hardware", &DeviceInfo::hardware)
      .def_ro("driver", &DeviceInfo::driver)
      .def_ro("limits", &DeviceInfo::limits)
      .def_ro("threads", &DeviceInfo::threads)
      .def_ro("is_software", &DeviceInfo::is_software)
      .def_ro("flushes_subnormals", &DeviceInfo::flushes_subnormals)
      .def_ro("may_lose_nan", &DeviceInfo::may_lose_nan)
      .def_ro("fast_paths", &DeviceInfo::fast_paths)
      .def("__repr__", [](const DeviceInfo& info) {
        return nb::str("<DeviceInfo {}: {} ({})>").format(info.name, info.hardware, info.driver);
      });
  nb::class_<DeviceCounters>(module, "DeviceCounters", "What a GPU was asked to do so far.")
      .def_ro("dispatches", &DeviceCounters::dispatches)
      .def_ro("compiles", &DeviceCounters::compiles)
      .def_ro("cache_hits", &DeviceCounters::cache_hits)
      .def_ro("allocations", &DeviceCounters::allocations)
      .def_ro("bytes_uploaded", &DeviceCounters::bytes_uploaded)
      .def_ro("bytes_downloaded", &DeviceCounters::bytes_downloaded)
      .def_ro("kernels_tuned", &DeviceCounters::kernels_tuned)
      .def_ro("tuning_hits", &DeviceCounters::tuning_hits)
      .def_ro("submissions", &DeviceCounters::submissions)
      .def_ro("barriers", &DeviceCounters::barriers)
      .def_ro("replays", &DeviceCounters::replays);
  nb::class_<Fallback>(module, "Fallback",
                       "An operator that was called on a GPU, but ran on the CPU.")
      .def_ro("op", &Fallback::op)
      .def_ro("reason", &Fallback::reason)
      .def_ro("calls", &Fallback::calls);

  nb::class_<Device>(module, "Device", "An open device. Its name will do wherever one is taken.")
      .def(
          "__init__",
          [](Device* self, std::string_view name, int threads, const std::string& limits,
             const std::optional<std::filesystem::path>& tuning_file, bool tune) {
            new (self)
                Device(Device::open(name, {threads, limits, tuning_file.value_or(""), tune}));
          },
          "name"_a = "cpu", nb::kw_only(), "threads"_a = 0, "limits"_a = "",
          "tuning_file"_a = nb::none(), "tune"_a = false, WithoutGil(),
          "Opens 'cpu', 'opencl[:N]' or 'vulkan[:N]'. `limits` holds a GPU to a Mali's limits. "
          "`tuning_file` holds its kernels' sizes, and `tune` adds those that are missing.")
      .def_prop_ro("info", &Device::info, "What it is.")
      .def("counters", &Device::counters, WithoutGil(), "What it was asked to do so far.")
      .def("fallbacks", &Device::fallbacks, "The direct calls that ran on the CPU instead.")
      .def("finish", &Device::finish, WithoutGil(), "Waits for all queued work.")
      .def("__eq__",
           [](const Device& self, const nb::object& other) {
             return nb::isinstance<Device>(other) && self == nb::cast<Device>(other);
           })
      .def("__hash__", [](const Device& self) { return std::hash<const void*>()(&self.info()); })
      .def("__repr__", [](const Device& self) { return "Device('" + self.info().name + "')"; });
  module.def("devices", &devices, WithoutGil(), "The CPU, then every GPU that a driver offers.");
}

}  // namespace

template <>
DataType Argument<DataType>::get() const {
  if (object_.is_none()) return DataType::Undefined;
  if (nb::isinstance<DataType>(object_)) return nb::cast<DataType>(object_);
  return nb::cast<DataType>(helper("tercet._arrays", "data_type_of")(object_));
}

template <>
Device Argument<Device>::get() const {
  if (nb::isinstance<Device>(object_)) return nb::cast<Device>(object_);
  return nb::cast<Device>(helper("tercet._arrays", "open_for_good")(object_));
}

void bind_types(nb::module_& module) {
  bind_enumerations(module);
  bind_operator_options(module);
  bind_devices(module);
}

}  // namespace tercet::python
