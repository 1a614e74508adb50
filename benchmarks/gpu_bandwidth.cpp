// Times elementwise operators on each GPU, in turn with the plainest copy kernel that moves as many
// bytes. Prints a line for each: its name, a tab, and pairs of seconds, ours and the copy's.
#include <fmt/core.h>

#include <cstring>
#include <random>

#include "cl/opencl_driver.hpp"
#include "shaders/dialect/shader_source.hpp"
#include "tercet/tercet.hpp"
#include "timing.hpp"
#include "vulkan/vulkan_driver.hpp"

namespace {

using namespace tercet;
using namespace tercet::benchmarks;

constexpr std::int64_t kElements = 1 << 22;
constexpr std::size_t kMostBytes = 8 * kElements;
constexpr int kRounds = 15;
constexpr int kRunsPerTurn = 4;

// One 128-bit load and store for each invocation.
class CopyKernel {
 public:
  explicit CopyKernel(std::unique_ptr<GpuDriver> driver) : driver_(std::move(driver)) {
    const std::vector<std::byte> ones(kMostBytes, std::byte{1});
    driver_->write(ones, from_, 0);
    driver_->write(ones, to_, 0);
  }

  double seconds(std::size_t bytes) const {
    const std::vector<GpuBinding> bindings{{from_, 0, bytes}, {to_, 0, bytes, true}};
    const std::vector<std::uint32_t> parameters{0};
    const auto groups = static_cast<std::uint32_t>(bytes / 16 / shader_.group_size);
    return seconds_for([&] {
      for (int i = 0; i < kRunsPerTurn; ++i)
        driver_->dispatch({program_, bindings, parameters, groups});
      driver_->finish();
    });
  }

 private:
  std::unique_ptr<GpuDriver> driver_;
  shaders::Shader shader_{"copy",
                          "void run(Context c, uint i) { QUAD(c, to, i) = QUAD(c, from, i); }\n",
                          {"from", "to"}};
  std::shared_ptr<GpuProgram> program_ =
      driver_->compile(shaders::assemble(shader_, driver_->info(), driver_->limits()));
  BufferPtr from_ = driver_->allocate(kMostBytes);
  BufferPtr to_ = driver_->allocate(kMostBytes);
};

void time_operator(const CopyKernel& copier, const Operator& op,
                   const std::vector<Tensor>& inputs) {
  std::vector<Tensor> on_cpu;
  on_cpu.reserve(inputs.size());
  for (const Tensor& input : inputs) on_cpu.push_back(input.to(Device()));
  const Tensor expected = compute(op, on_cpu);
  const Tensor output = compute(op, inputs);
  if (!min(equal(output.to(Device()), expected)).to_vector<bool>()[0])
    throw Error(ErrorCode::ResultsDiffer, fmt::format("{} differs from the CPU", name_of(op)));

  std::size_t bytes = expected.bytes().size();
  for (const Tensor& input : on_cpu) bytes += input.bytes().size();
  const Device gpu = output.device();
  fmt::print("{} {}\t", gpu.info().name, name_of(op));
  for (int round = 0; round < kRounds; ++round) {
    const double ours = seconds_for([&] {
      for (int i = 0; i < kRunsPerTurn; ++i) compute_into(op, inputs, output);
      gpu.finish();
    });
    fmt::print("{} {} ", ours / kRunsPerTurn, copier.seconds(bytes / 2) / kRunsPerTurn);
  }
  fmt::print("\n");
}

void time_device(const char* name, const CopyKernel& copier) {
  std::mt19937 random(1);
  const Tensor values = Tensor::empty({DataType::Float, {kElements}});
  for (float& value : values.data<float>()) value = static_cast<float>(random() % 2001) - 1000;
  const Tensor x = values.to(Device::open(name));
  const Tensor y = neg(x);
  time_operator(copier, Unary{UnaryOp::Neg}, {x});
  time_operator(copier, Unary{UnaryOp::Abs}, {x});
  time_operator(copier, Binary{BinaryOp::Add}, {x, y});
  time_operator(copier, Binary{BinaryOp::Multiply}, {x, y});
  time_operator(copier, Binary{BinaryOp::Maximum}, {x, y});
  time_operator(copier, Select{}, {less(x, 0), x, y});
}

}  // namespace

int main() {
  try {
    time_device("opencl", CopyKernel(open_opencl_driver(0)));
    time_device("vulkan", CopyKernel(open_vulkan_driver(0)));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
