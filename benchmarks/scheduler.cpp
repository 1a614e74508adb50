// Times what the scheduler adds: "auto" beside each device, tracing, and a direct call. Prints
// Markdown.
//
//   tercet_scheduler_costs [FOLDER]...   Each holds model.onnx and test_data_set_0/input_N.pb.
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <vector>

#include "conformance/onnx_cases.hpp"
#include "tercet/tercet.hpp"
#include "timing.hpp"

namespace {

using namespace tercet;
using namespace tercet::benchmarks;
using Action = std::function<void()>;

Tensor filled(const Dims& shape, float value) {
  return copy(expand(Tensor::from({value}, {}), shape));
}

struct Model {
  std::string name;
  Graph graph;
  std::vector<Tensor> inputs;
};

Model residual_network() {
  const auto layers = [](Tensor x) {
    const Tensor weights = filled({32, 32, 3, 3}, 0.001F);
    for (int layer = 0; layer < 40; ++layer) {
      x = relu(convolution(x, weights, {}, {.pads_begin = {1, 1}, .pads_end = {1, 1}}) + x);
      x = x - mean(x, {2, 3}, true);
    }
    return x;
  };
  const Tensor image = filled({1, 32, 36, 36}, 0.5F);
  return {"40 residual layers", Graph::capture(layers, {image.info()}), {image}};
}

Model ten_cheap_operators() {
  const auto chain = [](const Tensor& x) {
    return minimum(floor(relu(-(abs(x) * 3 + 1) * 2 + 5)) - 1, 1);
  };
  const Tensor x = filled({1 << 22}, 0.25F);
  return {"Ten cheap operators on 4M floats", Graph::capture(chain, {x.info()}), {x}};
}

std::int64_t kernels_in(const Action& run) {
  start_trace();
  run();
  stop_trace();
  std::int64_t count = 0;
  for (const auto& kernel : kernel_profile()) count += kernel.runs;
  return count;
}

void compare_devices(const Model& model, const std::vector<std::string>& names) {
  std::vector<Session> sessions;
  std::vector<std::function<double()>> trials;
  std::vector<std::int64_t> kernels;
  sessions.reserve(names.size());
  for (const std::string& name : names) {
    const Session& session = sessions.emplace_back(model.graph, SessionOptions{.device = name});
    const Action run = [&, outputs = session.run(model.inputs)] {
      session.run_into(model.inputs, outputs);
    };
    kernels.push_back(kernels_in(run));
    // The last device left its own data in the caches, and the CPU's workers asleep.
    const int warm_ups = session.device().info().kind == DeviceKind::Cpu ? 5 : 0;
    trials.emplace_back([=] {
      for (int i = 0; i < warm_ups; ++i) run();
      return seconds_for(run);
    });
  }
  const std::vector<double> times = median_seconds(trials, 15);
  fmt::print("| {} |", model.name);
  for (std::size_t i = 0; i < times.size(); ++i)
    fmt::print(" {:.2f} ({}) |", 1e3 * times[i], kernels[i]);
  fmt::print(" {:.2f} |\n", times[0] / *std::min_element(times.begin() + 1, times.end()));
}

void time_tracing(const Model& model) {
  const Session session(model.graph, {.device = "cpu"});
  const Action run = [&, outputs = session.run(model.inputs)] {
    session.run_into(model.inputs, outputs);
  };
  const auto traced = [&] {
    start_trace();
    const double seconds = seconds_for(run);
    stop_trace();
    return seconds;
  };
  const std::vector<double> times = median_seconds({[&] { return seconds_for(run); }, traced}, 201);
  fmt::print("\nTracing {}: {:.2f} ms without, {:.2f} ms with, {:+.1f}%.\n", model.name,
             1e3 * times[0], 1e3 * times[1], 100 * (times[1] / times[0] - 1));
}

void time_direct_calls() {
  constexpr int kCalls = 10000;
  std::vector<Tensor> tensors;
  for (int size = 1; size <= 50; ++size) tensors.push_back(filled({size}, 1));
  const auto cycling_through = [&](int shapes) {
    return [&, shapes] {
      return seconds_for([&] {
        for (int call = 0; call < kCalls; ++call)
          add(tensors[call % shapes], tensors[call % shapes]);
      });
    };
  };
  const std::vector<double> times = median_seconds({cycling_through(4), cycling_through(50)}, 21);
  fmt::print(
      "\nA direct add of a few floats, with its kernel and output: {:.2f} us, or {:.2f} us in a "
      "shape not used lately.\n",
      1e6 * times[0] / kCalls, 1e6 * times[1] / kCalls);
}

void print_all(const std::vector<std::filesystem::path>& folders) {
  std::vector<std::string> names{"auto"};
  for (const DeviceInfo& info : devices()) names.push_back(info.name);
  fmt::print("| ms (kernels) |");
  for (const std::string& name : names) fmt::print(" {} |", name);
  fmt::print(" auto / best |\n|---|");
  for (std::size_t i = 0; i <= names.size(); ++i) fmt::print("--:|");
  fmt::print("\n");

  compare_devices(ten_cheap_operators(), names);
  compare_devices(residual_network(), names);
  for (const std::filesystem::path& folder : folders) {
    compare_devices({folder.filename().string(), load_onnx(folder / "model.onnx"),
                     conformance::load_numbered(folder / "test_data_set_0", "input")},
                    names);
  }
  time_tracing(residual_network());
  time_direct_calls();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    print_all({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
