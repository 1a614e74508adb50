// InferenceSession.run. In Python, it would take several times as long as a small model does.
#include <algorithm>

#include "python/numpy.hpp"
#include "python/running.hpp"
#include "python/values.hpp"

namespace tercet::python {
namespace {

// A list has no type of its own, so it takes the input's.
Tensor input_from(nb::handle value, std::string_view name, const Graph& graph) {
  const ValueInfo* declared = is_list(value) ? input_named(name, graph) : nullptr;
  return value_from(value, declared, [&](nb::handle tensor) {
    if (declared == nullptr || declared->type == DataType::String || !is_list(tensor))
      return borrow_for_reading(tensor);
    return borrow_for_reading(
        helper("numpy", "array")(tensor, nb::cast(declared->type).attr("dtype")));
  });
}

std::string_view name_from(nb::handle name) {
  if (!nb::isinstance<nb::str>(name))
    throw Error(ErrorCode::InvalidType, "the inputs' and outputs' names must be strings");
  return nb::cast<std::string_view>(name);
}

std::vector<NamedTensor> inputs_from(nb::handle feeds, const Graph& graph) {
  if (!nb::isinstance<nb::dict>(feeds))
    return inputs_from(helper("builtins", "dict")(feeds), graph);
  std::vector<NamedTensor> inputs;
  inputs.reserve(graph.inputs().size());
  for (const auto [key, value] : nb::borrow<nb::dict>(feeds)) {
    const std::string_view name = name_from(key);
    inputs.push_back({std::string(name), input_from(value, name, graph)});
  }
  return inputs;
}

[[noreturn]] void reject_output(nb::handle name, const std::vector<ValueInfo>& outputs) {
  std::string message = std::string("the model has no output ") + nb::repr(name).c_str();
  for (const ValueInfo& output : outputs) {
    message.append(&output == outputs.data() ? "; it has " : ", ")
        .append(nb::repr(nb::cast(output.name)).c_str());
  }
  throw Error(ErrorCode::InvalidArgument, message);
}

std::vector<std::size_t> places_of(nb::handle names, const std::vector<ValueInfo>& outputs) {
  std::vector<std::size_t> places;
  if (names.is_none()) return places;
  for (const nb::handle given : names) {
    const std::string_view name = name_from(given);
    // Callers mostly list them in the model's order.
    std::size_t place = places.size();
    if (place >= outputs.size() || outputs[place].name != name)
      place = std::ranges::find(outputs, name, &ValueInfo::name) - outputs.begin();
    if (place == outputs.size()) reject_output(given, outputs);
    places.push_back(place);
  }
  return places;
}

void warn_once(const std::vector<std::string>& warnings, nb::set& warned) {
  constexpr int kCallerOfRun = 2;
  for (const std::string& warning : warnings) {
    const nb::bytes key(warning.data(), warning.size());
    if (warned.contains(key)) continue;
    warned.add(key);
    if (PyErr_WarnFormat(PyExc_RuntimeWarning, kCallerOfRun, "%s", warning.c_str()) != 0)
      throw nb::python_error();
  }
}

nb::list run_on_arrays(const Session& session, nb::handle output_names, nb::handle feeds,
                       nb::set warned, nb::handle stop) {
  const Graph& graph = session.graph();
  const std::vector<std::size_t> places = places_of(output_names, graph.outputs());
  const std::vector<Tensor> outputs =
      run_interruptibly(session, inputs_from(feeds, graph),
                        stop.is_none() ? nullptr : nb::cast<const StopFlag*>(stop));
  warn_once(session.warnings(), warned);
  nb::list arrays;
  for (std::size_t i = 0; i < (places.empty() ? outputs.size() : places.size()); ++i)
    arrays.append(object_for(outputs[places.empty() ? i : places[i]], to_numpy));
  return arrays;
}

}  // namespace

void bind_inference(nb::module_& module) {
  nb::class_<StopFlag>(module, "_StopFlag")
      .def(nb::init<>())
      .def_prop_rw(
          "is_set", [](const StopFlag& flag) { return flag.is_set.load(); },
          [](StopFlag& flag, bool is_set) { flag.is_set = is_set; });
  module.def("_run_on_arrays", run_on_arrays, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg().none());
  module.def(
      "_open_session",
      [](const Graph& graph, const std::map<std::string, std::string>& options) {
        return Session(graph, parse_session_options(options));
      },
      WithoutGil());
}

}  // namespace tercet::python
