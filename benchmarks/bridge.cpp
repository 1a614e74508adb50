// A C face on Session, so that a Python benchmark can call Tercet in the same process as its peers.
// Each function returns null, or the message of an error.
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "tercet/tercet.hpp"

namespace {

std::optional<tercet::Session> session;
std::vector<tercet::Tensor> inputs;

template <class Action>
const char* attempt(const Action& action) {
  static std::string message;
  try {
    action();
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

}  // namespace

/// Loads a model, and `folder`/input_N.npy.
extern "C" const char* bridge_open(const char* model, const char* folder, int threads) {
  return attempt([&] {
    const std::filesystem::path root(folder);
    const tercet::Graph graph = tercet::load_onnx(model);
    session.emplace(graph, tercet::SessionOptions{.device = "cpu", .threads = threads});
    inputs.clear();
    for (std::size_t i = 0; i < graph.inputs().size(); ++i) {
      inputs.push_back(tercet::load_tensor(root / ("input_" + std::to_string(i) + ".npy")));
    }
  });
}

/// Runs the model, and saves its first output unless `output_path` is null.
extern "C" const char* bridge_run(const char* output_path) {
  return attempt([&] {
    const std::vector<tercet::Tensor> outputs = session.value().run(inputs);
    if (output_path != nullptr) tercet::save_tensor(outputs[0], output_path);
  });
}
