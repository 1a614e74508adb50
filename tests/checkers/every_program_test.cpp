// Work for Oclgrind, which is too slow for the whole case list, and for the validation layer.
#include <gtest/gtest.h>

#include <algorithm>

#include "conformance/judge.hpp"
#include "conformance/staging.hpp"
#include "conformance/suite/checker.hpp"
#include "core/base/fail.hpp"
#include "core/operators/definition.hpp"
#include "core/tensor/handles.hpp"
#include "gpu/recording_driver.hpp"
#include "shaders/gpu_backend.hpp"
#include "support/every_device.hpp"
#include "support/neon_device.hpp"
#include "support/scratch_folder.hpp"
#include "support/tuning.hpp"

namespace tercet::conformance {
namespace {

TERCET_DEVICE_SUITE(Checked, testing::plain_gpus());

constexpr double kBestElements = 300;  // Few, but with several groups and a tail.

double misfit_of(const Case& candidate) {
  double elements = 1;
  for (const Input& input : candidate.inputs)
    elements = std::max<double>(elements, input.info.shape.product());
  return std::max(elements / kBestElements, kBestElements / elements);
}

// Keeps each extent modulo 16, on which the choice of program mostly depends.
Case shrunk(Case large) {
  const Dims whole = large.inputs[0].info.shape;
  const auto is_whole = [&](const Input& input) { return input.info.shape == whole; };
  if (large.layout != Layout::Strided || !is_elementwise(large.op) ||
      !std::ranges::all_of(large.inputs, is_whole))
    return large;
  Dims shape = whole;
  while (shape.product() > kBestElements && std::ranges::max(shape) > 16)
    *std::ranges::max_element(shape) -= 16;
  for (Input& input : large.inputs) input.info.shape = shape;
  return large;
}

// Knows which programs it was shown, and compiles nothing.
class ProgramSet {
 public:
  bool add(const Case& each) { return needs_new_program(each, device_); }

 private:
  testing::Recording recording_;
  Device device_ =
      Internal::device(make_gpu_backend(std::make_unique<testing::RecordingDriver>(recording_)));
};

// These take Oclgrind from seconds to minutes each.
bool is_too_slow(const Case& each) {
  const std::string_view name = name_of(each.op);
  const std::int64_t elements = each.inputs[0].info.shape.product();
  if (name.ends_with("matmul") || name.ends_with("convolution"))
    return elements * each.inputs[1].info.shape.product() > 1 << 19;
  return elements > 1 << 15;
}

// Of the programs that small cases reach, all for float32 and half of the others.
bool is_sampled(const Case& each) {
  if (testing::is_full_run()) return true;
  if (is_too_slow(each)) return false;
  if (each.type() == DataType::Float) return true;
  return each.inputs[0].info.shape.product() < 8 * kBestElements && Random(each.name).one_in(2);
}

void expect_agreement(const Case& checked, const Device& gpu) {
  const std::vector<Array> inputs = checked.make_inputs();
  const Judge judge(checked.op, inputs, checked.fast_math);
  const auto run_on = [&](const Device& device) {
    return StagedCase(checked, inputs, judge.expected().values.info(), device).run();
  };
  const Outcome outcome = run_on(gpu);
  const Array on_neon = run_on(testing::neon_device()).values;
  EXPECT_EQ(outcome.stray_write, "");
  EXPECT_EQ(fallback_calls(gpu), 0);
  EXPECT_EQ(judge.against_reference(outcome.values, gpu.info()).failure, "");
  EXPECT_EQ(judge.against_neon(outcome.values, on_neon, gpu.info()).failure, "");
}

TEST_P(Checked, EveryProgramAgreesWithReferenceAndNeon) {
  std::vector<Case> cases = all_cases();
  std::ranges::stable_sort(cases, {}, misfit_of);
  int runs = 0;
  const auto run = [&](const Case& each) {
    if (!is_sampled(each)) return;
    SCOPED_TRACE(each.name);
    // Opened anew, since Oclgrind takes time for every byte in the pool after each kernel.
    expect_agreement(each, Device::open(GetParam().name));
    ++runs;
  };
  ProgramSet covered;
  for (const Case& each : cases) {
    const Case small = shrunk(each);
    if (!validate_on(device(), small.op, small.input_infos())) continue;
    // Writing in place races in ways of its own.
    if (covered.add(small) || each.output_spacing == Spacing::InPlace) run(small);
  }
  for (const Case& each : cases) {
    if (is_elementwise(each.op) && covered.add(each)) run(each);
  }
  for (const Case& each : session_cases()) {
    if (misfit_of(each) < 4) run(each);
  }
  EXPECT_GT(runs, testing::is_full_run() ? 500 : 300);
}

Tensor ramp(const Dims& shape, DataType type) {
  std::vector<float> values(shape.product());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 5) - 2;
  return cast(Tensor::from(values, shape), type);
}

TEST_P(Checked, WideTilesGiveNeonsResults) {
  const testing::ScratchFolder folder;
  const Device neon = testing::neon_device();
  for (const DataType type : {DataType::Float, DataType::Float16}) {
    const std::string kernel = fmt::format("matmul_{} [16, 8] [8, 16] -> [16, 16]", type);
    const Device tuned = Device::open(
        GetParam().name, {.tuning_file = testing::write_tuning(folder / "tuning.json",
                                                               device().info(), kernel, 16, 8, 8)});
    const Tensor a = ramp({11, 7}, type);
    const Tensor b = ramp({7, 11}, type);
    EXPECT_EQ(cast(matmul(a.to(tuned), b.to(tuned)), DataType::Float).to_vector<float>(),
              cast(matmul(a.to(neon), b.to(neon)), DataType::Float).to_vector<float>());
    EXPECT_EQ(tuned.counters().tuning_hits, 1);
  }
}

// A session's kernels also have fused loads and stores, packed weights and blocks of channels.
TEST_P(Checked, FusedKernelsGiveNeonsResults) {
  for (const DataType type : {DataType::Float, DataType::Float16}) {
    const auto network = [&](const Tensor& x) {
      const Tensor wide = relu(convolution(x, ramp({10, 3, 3, 3}, type)));
      const Tensor deep = convolution(wide, ramp({10, 1, 3, 3}, type), {}, {.groups = 10});
      const Tensor mixed = convolution(clip(deep, -2, 2), ramp({7, 10, 1, 1}, type)) + 1;
      const Tensor product = abs(matmul(reshape(mixed, {7, 35}), ramp({35, 9}, type)));
      return std::vector{cast(product, DataType::Float), cast(max(-product, {0}), DataType::Float),
                         cast(argmax(product * 2, 1), DataType::Float)};
    };
    const Tensor x = ramp({1, 3, 11, 9}, type);
    const Graph graph = Graph::capture(network, {x});
    const std::vector<Tensor> got = Session(graph, strict_options()).run({x});
    const std::vector<Tensor> wanted = testing::run_beside_neon(graph, {x}, testing::neon_device());
    for (std::size_t i = 0; i < got.size(); ++i)
      EXPECT_EQ(got[i].to_vector<float>(), wanted[i].to_vector<float>()) << "output " << i;
  }
}

}  // namespace
}  // namespace tercet::conformance
