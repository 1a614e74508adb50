#include "python/bindings.hpp"
#include "python/numpy.hpp"

namespace tercet::python {
namespace {

const char* exception_name(ErrorCode code) {
  switch (code) {
    case ErrorCode::InvalidArgument: return "InvalidArgumentError";
    case ErrorCode::InvalidType: return "InvalidTypeError";
    case ErrorCode::InvalidFile: return "InvalidFileError";
    case ErrorCode::Unsupported: return "UnsupportedError";
    case ErrorCode::DeviceNotFound: return "DeviceNotFoundError";
    case ErrorCode::DeviceFailure: return "DeviceFailureError";
    case ErrorCode::OutOfMemory: return "OutOfMemoryError";
    case ErrorCode::ResultsDiffer: return "ResultsDifferError";
    case ErrorCode::Ok: break;
  }
  return "Error";
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // A message may quote a model's names, which are any bytes.
    const nb::object text = nb::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
    PyErr_SetObject(helper("tercet.errors", exception_name(error.code())).ptr(), text.ptr());
  }
}

}  // namespace

nb::object helper(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

}  // namespace tercet::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace tercet::python;
  module.doc() = "Tercet's C++ API. Import these names from tercet.";
  module.attr("_version") = TERCET_VERSION;
  nb::register_exception_translator(translate);
  import_numpy();
  bind_types(module);
  bind_tensor(module);
  bind_functions(module);
  bind_layers(module);
  bind_sessions(module);
  bind_inference(module);
}
