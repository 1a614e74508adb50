// However a case is run, in parts, on more threads or from a graph, its result has the same bits.
#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <utility>

#include "conformance/judge.hpp"
#include "conformance/layout_staging.hpp"
#include "conformance/staging.hpp"
#include "harness.hpp"
#include "support/every_device.hpp"

namespace tercet::conformance {
namespace {

constexpr int kParts = 3;
// Staging a larger result once per part takes seconds, and tries no other code.
constexpr std::int64_t kHugeResult = 1 << 20;

// A case with its values, and its result on one CPU thread.
struct Baseline {
  explicit Baseline(const Case& tested) : tested(tested), inputs(tested.make_inputs()) {
    const Device one_thread = Device::open("cpu", {.threads = 1});
    std::vector<Tensor> tensors;
    for (const TensorInfo& input : tested.input_infos()) tensors.push_back(Tensor::empty(input));
    Tensor output;
    configure(tested.op, tensors, output);
    result = StagedCase(tested, inputs, output.info(), one_thread).run().values;
  }

  StagedCase stage(const Device& device = {}) const {
    return {tested, inputs, result.info(), device};
  }

  const Case& tested;
  std::vector<Array> inputs;
  Array result;
};

Kernel kernel_of(const Case& tested, const StagedCase& staged) {
  Tensor output = staged.output();
  return configure(tested.op, staged.inputs(), output);
}

// Some parts may be empty.
std::vector<Window> split_at_random(Window window, Random& random) {
  std::vector<std::int64_t> cuts{window.begin, window.end};
  while (cuts.size() <= kParts) cuts.push_back(window.begin + random.below(window.size() + 1));
  std::sort(cuts.begin(), cuts.end());
  std::vector<Window> parts(kParts);
  for (int part = 0; part < kParts; ++part) parts[part] = {cuts[part], cuts[part + 1]};
  return parts;
}

// The scratch is misaligned and holds NaNs, neither of which may matter.
void run_part(const Kernel& kernel, Window part) {
  std::vector<std::byte> scratch(kernel.scratch_bytes() + 1, std::byte{0xFF});
  kernel.run(part, std::span(scratch).subspan(1));
}

void expect_result(const Outcome& outcome, const Baseline& baseline, std::string_view how) {
  EXPECT_EQ(outcome.stray_write, "") << how;
  EXPECT_TRUE(outcome.values == baseline.result) << how << ", the result has other bits";
}

void check_parts_together(const Baseline& baseline, const std::vector<Window>& parts) {
  const StagedCase staged = baseline.stage();
  const Kernel kernel = kernel_of(baseline.tested, staged);
  std::vector<std::future<void>> threads;
  threads.reserve(parts.size());
  for (const Window part : parts) {
    threads.push_back(std::async(std::launch::async, run_part, std::cref(kernel), part));
  }
  for (std::future<void>& thread : threads) thread.get();
  expect_result(staged.read(), baseline, "in parts from several threads");
}

// A tile's elements are the kernel's own affair, but no two parts may share one.
void check_parts_alone(const Baseline& baseline, const std::vector<Window>& parts) {
  const bool has_tiles = std::visit(
      []<class Op>(const Op& /*op*/) {
        return OneOf<Op, MatMul, Convolution, IntegerMatMul, IntegerConvolution, Normalize,
                     CumulativeSum, TopK, Pool, Resize, SuppressOverlaps, Concat,
                     BlockedConvolution, SegmentReduce, SegmentMatMul, Attention>;
      },
      baseline.tested.op);
  const Array blank = baseline.stage().read().values;
  std::vector<bool> written(blank.size());
  for (const Window part : parts) {
    const StagedCase staged = baseline.stage();
    run_part(kernel_of(baseline.tested, staged), part);
    const Outcome outcome = staged.read();
    EXPECT_EQ(outcome.stray_write, "");
    for (std::int64_t i = 0; i < blank.size(); ++i) {
      if (outcome.values.has_same_bits(i, blank)) continue;
      const bool is_its_own = has_tiles ? !written[i] : part.begin <= i && i < part.end;
      if (!is_its_own || !outcome.values.has_same_bits(i, baseline.result)) {
        FAIL() << "part [" << part.begin << ", " << part.end << ") wrongly wrote element " << i;
      }
      written[i] = true;
    }
  }
}

using KernelContract = ::testing::TestWithParam<std::string>;

TEST_P(KernelContract, HoldsForAnySplitAndThreadCount) {
  const Device three_threads = Device::open("cpu", {.threads = 3});
  for_each_case(all_cases(), GetParam(), [&](const Case& tested) {
    if (tested.layout != Layout::Strided) return;  // It is no single kernel.
    const Baseline baseline(tested);
    const StagedCase staged = baseline.stage(three_threads);
    expect_result(staged.run(), baseline, "on three threads");

    const Kernel kernel = kernel_of(tested, staged);
    if (!kernel.is_parallelisable()) return;
    Random random(tested.name);
    check_parts_together(baseline, split_at_random(kernel.window(), random));
    if (baseline.result.size() > kHugeResult) return;
    check_parts_alone(baseline, split_at_random(kernel.window(), random));
  });
}

INSTANTIATE_TEST_SUITE_P(, KernelContract, ::testing::ValuesIn(operator_names()),
                         [](const auto& test) { return "cpu_" + test.param; });

// The first float32 or bool case of each operator and one in eight of the rest, so that a GPU has
// few shaders to compile.
bool is_sampled(const Case& candidate, bool& is_first) {
  if (candidate.type() != DataType::Float && candidate.type() != DataType::Bool) return false;
  return std::exchange(is_first, false) || Random(candidate.name).one_in(8);
}

// A direct call on the CPU then adds in the order of storage, while a graph sorts the entries.
bool sums_across_directly(const Case& tested, const Device& device) {
  const auto* reduce = std::get_if<Reduce>(&tested.op);
  if (reduce == nullptr || (reduce->op != ReduceOp::Sum && reduce->op != ReduceOp::Mean))
    return false;
  return device.info().kind == DeviceKind::Cpu &&
         ((tested.layout == Layout::SparseCsr && reduce->axes == Dims{0}) ||
          (tested.layout == Layout::SparseCsc && reduce->axes == Dims{1}));
}

TERCET_DEVICE_SUITE(CapturedCase, testing::cpu_and_one_gpu());

TEST_P(CapturedCase, HasTheBitsOfTheDirectCall) {
  for (const std::string& name : operator_names()) {
    bool is_first = true;
    for_each_case(all_cases(), name, [&](const Case& tested) {
      if (!is_sampled(tested, is_first)) return;
      const std::vector<TensorInfo> infos = tested.input_infos();
      const Graph graph = Graph::capture_list(
          [&](const std::vector<Tensor>& inputs) {
            return std::vector{compute(tested.op, inputs)};
          },
          {infos.begin(), infos.end()});

      // Dense inputs, since a Session packs its own, and the order of a sum follows the layout.
      std::vector<Tensor> inputs;
      for (const Array& input : tested.make_inputs()) inputs.push_back(input.to_tensor(device()));
      inputs = inputs_in_layout(tested, inputs);
      const Array direct(result_as_strided(tested, compute(tested.op, inputs)));
      SessionOptions session_options = strict_options();
      session_options.strict = validate_on(device(), tested.op, infos).ok();
      const Array captured(
          result_as_strided(tested, Session(graph, session_options).run(inputs).at(0)));
      if (sums_across_directly(tested, device())) {
        const Judge judge(tested.op, tested.make_inputs());
        EXPECT_EQ(judge.against_reference(captured, {}).failure, "");
      } else {
        EXPECT_TRUE(captured == direct);
      }
    });
  }
}

}  // namespace
}  // namespace tercet::conformance
