#include "shaders/product/speed.hpp"

#include <algorithm>
#include <chrono>

namespace tercet::shaders {
namespace {

// A larger GPU has less to spare for products that cannot fill it.
constexpr double kMostSpeed = 64;
// A shorter run shows mostly the time to submit it.
constexpr double kLongEnoughSeconds = 5e-3;

}  // namespace

double estimate_seconds(const PassPlan& plan) {
  double seconds = 0;
  for (const Pass& pass : plan.passes) {
    for (const Piece& piece : pass.pieces) seconds += piece.seconds;
  }
  return seconds;
}

double measure_product_speed(Backend& backend, GpuLimits limits,
                             const std::function<Routine(PassPlan)>& build) {
  const GpuLimits cautious = limits;
  for (const std::int64_t side : {256, 512, 1024}) {
    const View square = View::dense({DataType::Float, {side, side}});
    const KernelSpec spec{MatMulPrimitive{}, {square, square}, square};
    const Routine routine = build(prepare_product(spec, limits));
    const std::vector<std::byte> zeros(byte_size(square.info()));
    const BufferPtr factor = backend.allocate(zeros.size());
    backend.upload(zeros, factor, 0);
    const Bindings bindings{{factor, factor},
                            backend.allocate(zeros.size()),
                            backend.allocate(routine.workspace_bytes)};
    double seconds = 0;
    for (int run = 0; run < 2; ++run) {  // The first may wait for other work, or compile.
      const auto start = std::chrono::steady_clock::now();
      for (const auto& kernel : routine.kernels) kernel->run(bindings, kernel->window(), {});
      backend.finish();
      seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    limits.product_speed = std::clamp(
        estimate_seconds(prepare_product(spec, cautious)) / seconds / 2, 1.0, kMostSpeed);
    if (seconds > kLongEnoughSeconds) break;
  }
  return limits.product_speed;
}

}  // namespace tercet::shaders
