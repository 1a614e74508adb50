// Graphs, sessions, files and the trace.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

#include "python/running.hpp"
#include "python/values.hpp"

namespace tercet::python {
namespace {

Graph capture(const nb::callable& function, const std::vector<Array>& examples,
              const std::vector<std::string>& names, const std::vector<Dims>& dynamic_axes) {
  const auto is_for_each = [&](std::size_t count) {
    return count == 0 || count == examples.size();
  };
  if (!is_for_each(names.size()) || !is_for_each(dynamic_axes.size()))
    throw Error(ErrorCode::InvalidArgument,
                "capture: give names and dynamic_axes for all inputs, or none");
  std::vector<CaptureInput> inputs;
  inputs.reserve(examples.size());
  for (std::size_t i = 0; i < examples.size(); ++i) {
    inputs.emplace_back(borrow_for_reading(examples[i].object()), names.empty() ? "" : names[i],
                        dynamic_axes.empty() ? Dims() : dynamic_axes[i]);
  }
  const auto call = [&](const std::vector<Tensor>& arguments) {
    const nb::object result = function(*nb::cast(arguments));
    std::vector<Tensor> outputs;
    if (nb::isinstance<Tensor>(result)) return std::vector{nb::cast<Tensor>(result)};
    if (nb::try_cast(result, outputs)) return outputs;
    throw Error(ErrorCode::InvalidType,
                "capture: the function must return a Tensor, or a sequence of them");
  };
  return Graph::capture_list(call, inputs);
}

void bind_graphs(nb::module_& m) {
  nb::class_<ValueInfo>(m, "ValueInfo", "A graph's input or output. A dynamic extent is -1.")
      .def_ro("name", &ValueInfo::name)
      .def_ro("dtype", &ValueInfo::type)
      .def_ro("shape", &ValueInfo::shape)
      .def_ro("layout", &ValueInfo::layout)
      .def_ro("is_sequence", &ValueInfo::is_sequence)
      .def_ro("is_optional", &ValueInfo::is_optional)
      .def_ro("axis_names", &ValueInfo::axis_names)
      .def("__repr__", [](const ValueInfo& info) {
        return nb::str("<ValueInfo {!r}: {}>").format(info.name, to_string(info));
      });
  // A file's text need not be UTF-8.
  const auto text = [](const std::string& bytes) {
    return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
  };
  const auto text_of = [text](std::string ModelMetadata::*field) {
    return [=](const ModelMetadata& metadata) { return text(metadata.*field); };
  };
  nb::class_<ModelMetadata>(m, "ModelMetadata", "What an ONNX model says about itself.")
      .def_prop_ro("producer_name", text_of(&ModelMetadata::producer_name))
      .def_prop_ro("producer_version", text_of(&ModelMetadata::producer_version))
      .def_prop_ro("domain", text_of(&ModelMetadata::domain))
      .def_ro("version", &ModelMetadata::version)
      .def_prop_ro("description", text_of(&ModelMetadata::description))
      .def_prop_ro("graph_name", text_of(&ModelMetadata::graph_name))
      .def_prop_ro("graph_description", text_of(&ModelMetadata::graph_description))
      .def_prop_ro("properties", [text](const ModelMetadata& metadata) {
        nb::typed<nb::dict, nb::str, nb::str> properties{nb::dict()};
        for (const auto& [key, value] : metadata.properties) properties[text(key)] = text(value);
        return properties;
      });
  nb::class_<Graph>(m, "Graph", "A computation that a Session compiles and runs.")
      .def_static(
          "capture", capture, "function"_a, "examples"_a, nb::kw_only(), "names"_a = nb::tuple(),
          "dynamic_axes"_a = nb::tuple(),
          nb::sig("def capture(function: collections.abc.Callable[..., Tensor | "
                  "collections.abc.Sequence[Tensor]], examples: collections.abc.Sequence[Tensor | "
                  "ArrayLike], *, names: collections.abc.Sequence[str] = (), dynamic_axes: "
                  "collections.abc.Sequence[collections.abc.Sequence[int]] = ()) -> Graph"),
          "Records the operators that `function` applies to tensors like `examples`. It is called "
          "once. `dynamic_axes` lists, for each input, the axes that may vary.")
      .def_prop_ro("inputs", &Graph::inputs, nb::rv_policy::copy, "Those that a run must be given.")
      .def_prop_ro("overridable_weights", &Graph::overridable_weights, nb::rv_policy::copy,
                   "The weights that a model also lists as inputs. A run may name any of them.")
      .def_prop_ro("outputs", &Graph::outputs, nb::rv_policy::copy,
                   "In the order in which a run gives them.")
      .def_prop_ro("metadata", &Graph::metadata, nb::rv_policy::copy, "Empty unless it is a model.")
      .def_prop_ro("node_count", &Graph::node_count, "Before any folding or fusion.");

  m.def(
      "load_onnx",
      [](const nb::bytes& model) {
        const std::span bytes(static_cast<const std::byte*>(model.data()), model.size());
        const nb::gil_scoped_release released;
        return load_onnx_bytes(bytes);
      },
      "model"_a, "Reads a serialised ONNX model.");
  m.def("load_onnx", load_onnx, "model"_a, WithoutGil(), "Reads an ONNX file.");
  def(m, "load_tensor", load_tensor, "path"_a, "Reads a .npy or .pb file.");
  def(m, "save_tensor", save_tensor, "tensor"_a, "path"_a,
      "Writes a .npy or .pb file, whole or not at all.");
}

using PrecisionName = std::variant<Precision, std::string>;

// The names are those of the command line.
Precision precision_named(const PrecisionName& precision) {
  const auto* name = std::get_if<std::string>(&precision);
  if (name == nullptr) return std::get<Precision>(precision);
  if (*name == "fp16") return Precision::Float16;
  if (*name == "fp32") return Precision::AsWritten;
  throw Error(ErrorCode::InvalidArgument, std::string("precision is ") +
                                              nb::repr(nb::cast(*name)).c_str() +
                                              "; it must be 'fp32', 'fp16' or a Precision");
}

void make_session(Session* self, const Graph& graph, const DeviceName& device,
                  std::optional<int> threads, bool strict, bool verify, const std::string& limits,
                  const PrecisionName& precision, const std::map<std::string, std::string>& pins,
                  const std::vector<std::string>& avoid, bool winograd, std::uint64_t seed) {
  SessionOptions options{.strict = strict,
                         .threads = threads.value_or(0),
                         .limits = limits,
                         .verify = verify,
                         .precision = precision_named(precision),
                         .avoid = avoid,
                         .winograd = winograd,
                         .seed = seed};
  for (const auto& [node, place] : pins) options.pins.push_back({node, place});
  const std::optional<Device> opened =
      nb::try_cast(device.object(), options.device) ? std::nullopt : std::optional(device.get());
  const nb::gil_scoped_release released;
  new (self) Session(opened ? Session(graph, *opened, options) : Session(graph, options));
}

template <class Inputs>
nb::list run_on_tensors(const Session& session, const Inputs& inputs) {
  nb::list outputs;
  for (const Tensor& output : run_interruptibly(session, inputs))
    outputs.append(object_for(output, [](const Tensor& tensor) { return nb::cast(tensor); }));
  return outputs;
}

nb::list run_in_order(const Session& session, nb::handle given) {
  // An array is a sequence too, but of its rows.
  if (!is_list(given))
    throw Error(ErrorCode::InvalidType, "run takes a list of inputs, or a dict of them by name");
  const std::vector<ValueInfo>& declared = session.graph().inputs();
  std::vector<Tensor> inputs;
  for (const nb::handle value : given) {
    inputs.push_back(
        value_from(value, inputs.size() < declared.size() ? &declared[inputs.size()] : nullptr,
                   borrow_for_reading));
  }
  return run_on_tensors(session, inputs);
}

Tensor named_value(const std::string& name, const Array& array, const Graph& graph) {
  const nb::handle value = array.object();
  return value_from(value, is_list(value) ? input_named(name, graph) : nullptr, borrow_for_reading);
}

nb::list run_by_name(const Session& session, const std::map<std::string, Array>& arrays) {
  std::vector<NamedTensor> inputs;
  inputs.reserve(arrays.size());
  for (const auto& [name, array] : arrays)
    inputs.push_back({name, named_value(name, array, session.graph())});
  return run_on_tensors(session, inputs);
}

void bind_session(nb::module_& m) {
  using Kind = NodeFinding::Kind;
  nb::class_<NodeFinding> finding(m, "NodeFinding",
                                  "Why a node does not run on the device that was asked for.");
  nb::enum_<Kind>(finding, "Kind", "What becomes of the node.")
      .value("CannotRun", Kind::CannotRun)
      .value("FallsBack", Kind::FallsBack)
      .value("Unchecked", Kind::Unchecked)
      .value("Unreached", Kind::Unreached);
  finding.def_ro("kind", &NodeFinding::kind)
      .def_ro("node", &NodeFinding::node)
      .def_ro("op", &NodeFinding::op)
      .def_ro("reason", &NodeFinding::reason);
  m.def(
      "check",
      [](const Graph& graph, const DeviceName& name, const std::map<std::string, Array>& inputs,
         const std::map<std::string, Dims>& shapes) {
        const Device device = name.get();
        std::vector<KnownInput> known;
        known.reserve(inputs.size() + shapes.size());
        for (const auto& [input, array] : inputs)
          known.push_back({input, {}, named_value(input, array, graph)});
        for (const auto& [input, shape] : shapes) known.push_back({input, shape});
        const nb::gil_scoped_release released;
        return check(graph, device, known);
      },
      "graph"_a, "device"_a, nb::kw_only(), "inputs"_a = nb::dict(), "shapes"_a = nb::dict(),
      "Every node that would not run on `device`, found without running it. `inputs` and `shapes` "
      "say, by name, what is known of the inputs.");

  nb::class_<Session>(m, "Session",
                      "Compiles a graph once, and runs it on any shapes. Threads may share one.")
      .def(
          "__init__", make_session, "graph"_a, "device"_a = "auto", "threads"_a = nb::none(),
          nb::kw_only(), "strict"_a = false, "verify"_a = false, "limits"_a = "",
          "precision"_a = Precision::AsWritten, "pins"_a = nb::dict(), "avoid"_a = nb::tuple(),
          "winograd"_a = true, "seed"_a = 0,
          "`strict` forbids falling back to the CPU, and `verify` checks the GPU's results against "
          "it. `pins` maps nodes to devices, and `avoid` names kernels to keep off the GPU. "
          "`winograd` allows that convolution on the CPU. `seed` is for ONNX's random operators.")
      .def("run", run_by_name, "inputs"_a,
           nb::sig("def run(self, inputs: collections.abc.Mapping[str, typing.Any]) -> "
                   "list[typing.Any]"),
           "The outputs, in the graph's order: each a Tensor, a list of them or None. Other "
           "threads run meanwhile.")
      .def("run", run_in_order, "inputs"_a,
           nb::sig("def run(self, inputs: collections.abc.Sequence[typing.Any]) -> "
                   "list[typing.Any]"),
           "The same, for inputs in the graph's order.")
      .def_prop_ro("graph", &Session::graph, "The one that it was made with.")
      .def_prop_ro("device", &Session::device, "The GPU that it may use, or else the CPU.")
      .def("fallbacks", &Session::fallbacks, WithoutGil(),
           "The nodes that ran on the CPU, though a GPU was named.")
      .def("warnings", &Session::warnings, WithoutGil(),
           "The device failures that were recovered from, and a `verify` that has no GPU.");
}

void bind_trace(nb::module_& m) {
  nb::class_<KernelProfile>(m, "KernelProfile",
                            "One kernel's runs in the trace, with their totals.")
      .def_ro("name", &KernelProfile::name)
      .def_ro("device", &KernelProfile::device)
      .def_ro("nodes", &KernelProfile::nodes)
      .def_ro("reason", &KernelProfile::reason)
      .def_ro("shapes", &KernelProfile::shapes)
      .def_ro("steps", &KernelProfile::steps)
      .def_ro("runs", &KernelProfile::runs)
      .def_ro("seconds", &KernelProfile::seconds)
      .def_ro("bytes", &KernelProfile::bytes)
      .def_ro("flops", &KernelProfile::flops);
  m.def(
      "start_trace", [](std::size_t max_bytes) { start_trace({max_bytes}); },
      "max_bytes"_a = TraceOptions().max_bytes, WithoutGil(),
      "Starts the process's one trace anew.");
  m.def("stop_trace", stop_trace, WithoutGil(), "Waits for the GPUs, and keeps what was recorded.");
  m.def("is_tracing", is_tracing, "Whether a trace was started, and not yet stopped.");
  m.def("save_trace", save_trace, "path"_a, WithoutGil(),
        "Writes the trace as JSON that Perfetto opens.");
  m.def(
      "kernel_profile", [] { return kernel_profile(); }, WithoutGil(),
      "The kernels in the trace, costliest first.");
}

}  // namespace

void bind_sessions(nb::module_& module) {
  bind_graphs(module);
  bind_session(module);
  bind_trace(module);
}

}  // namespace tercet::python
