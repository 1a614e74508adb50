// The ONNX reader, then planning for a GPU that runs nothing, then a run on the CPU.
#include <algorithm>

#include "core/tensor/handles.hpp"
#include "fuzz.hpp"
#include "gpu/recording_driver.hpp"
#include "shaders/gpu_backend.hpp"

namespace tercet::fuzz {
namespace {

// Nothing if one is large.
std::optional<std::vector<Tensor>> inputs_for(const Graph& graph) {
  std::vector<Tensor> inputs;
  for (const ValueInfo& declared : graph.inputs()) {
    Dims shape = declared.shape.value_or(Dims{2, 3});
    std::ranges::replace(shape, kDynamic, 2);
    double elements = 1;
    for (const std::int64_t extent : shape) elements *= std::max<double>(extent, 1);
    if (elements > kMostElements) return std::nullopt;
    const Tensor one = cast(Tensor::from<std::uint8_t>({1}, {}), declared.type);
    inputs.push_back(copy(expand(one, shape)));
  }
  return inputs;
}

void plan_and_run(const std::filesystem::path& path) {
  testing::Recording recording;
  const Device gpu =
      Internal::device(make_gpu_backend(std::make_unique<testing::RecordingDriver>(recording)));
  const Graph graph = load_onnx(path);
  check(graph, gpu);
  if (const auto inputs = inputs_for(graph)) {
    const InterruptCheck ends_endless_loops([kernels_left = 10'000]() mutable {
      if (--kernels_left < 0) throw Error(ErrorCode::Unsupported, "it runs for too long");
    });
    Session(graph, {.device = "cpu", .threads = 1}).run(*inputs);
  }
}

}  // namespace
}  // namespace tercet::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const tercet::fuzz::InputFile file({data, size}, "model.onnx");
  try {
    tercet::fuzz::plan_and_run(file.path());
  } catch (const tercet::Error&) {
    return 0;
  }
  return 0;
}
