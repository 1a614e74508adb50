// A recurrence's kernels. Threads share its rows and take them through many steps, unless one step
// is work enough to share by units.
#include <fmt/format.h>

#include "core/base/fail.hpp"
#include "neon/families.hpp"
#include "neon/recurrence/stepper.hpp"
#include "neon/worker_kernel.hpp"

namespace tercet::neon {
namespace recurrence {
namespace {

constexpr std::int64_t kThreadWork = 1 << 18;  // Multiply-adds.
// Fewer rows than this for a thread would leave it waiting for the weights.
constexpr std::int64_t kLeastSharedRows = 4;

using PlanPtr = std::shared_ptr<const StepPlan>;

KernelTraits traits_of(const StepPlan& plan, std::string_view name, std::int64_t items,
                       std::int64_t grain) {
  return {.name = fmt::format("{}_{}", name, plan.output.type),
          .items = items,
          .grain = grain,
          .scratch_bytes = plan.scratch_bytes,
          .is_parallelisable = true};
}

std::int64_t work_of_a_row(const RecurrenceShape& shape) {
  return shape.gates * shape.units * shape.units;
}

struct PackWeights {
  KernelTraits traits() const {
    return traits_of(*plan, "pack_recurrence", plan->weights.blocks(), 1);
  }

  void run(const Bindings& bindings, Window blocks, std::byte* /*scratch*/) const {
    for (std::int64_t block = blocks.begin; block < blocks.end; ++block) {
      plan->weights.pack(bindings.inputs[kRecurrentWeightsInput]->host_data(), block,
                         bindings.workspace->host_data() + plan->packed_at());
    }
  }

  PlanPtr plan;
};

struct AllSteps {
  KernelTraits traits() const {
    const RecurrenceShape& shape = plan->shape;
    return traits_of(*plan, "recurrence", shape.rows,
                     std::max(kLeastSharedRows, kThreadWork / work_of_a_row(shape) / shape.steps));
  }

  void run(const Bindings& bindings, Window window, std::byte* scratch) const {
    Stepper stepper(*plan, bindings, scratch);
    const Range rows{window.begin, window.size()};
    const Range blocks{0, plan->weights.blocks()};
    for (std::int64_t step = 0; step < plan->shape.steps; ++step) {
      if (plan->reset_hidden) stepper.run(step, Phase::Reset, rows, blocks);
      stepper.run(step, Phase::Update, rows, blocks);
    }
  }

  PlanPtr plan;
};

struct OneStep {
  KernelTraits traits() const { return traits_of(*plan, "recurrence", plan->weights.blocks(), 1); }

  void run(const Bindings& bindings, Window blocks, std::byte* scratch) const {
    Stepper(*plan, bindings, scratch)
        .run(step, phase, {0, plan->shape.rows}, {blocks.begin, blocks.size()});
  }

  PlanPtr plan;
  std::int64_t step;
  Phase phase;
};

Packing packing_of(const PlanPtr& plan) {
  return {kRecurrentWeightsInput, plan->weights.form(),
          [weights = plan->weights](HostConstants constants) {
            BufferPtr packed = allocate_host(weights.packed_bytes());
            for (std::int64_t block = 0; block < weights.blocks(); ++block)
              weights.pack(constants[kRecurrentWeightsInput]->host_data(), block,
                           packed->host_data());
            return packed;
          }};
}

}  // namespace
}  // namespace recurrence

Routine prepare(const RecurrencePrimitive& recurrence, const KernelSpec& spec) {
  using namespace recurrence;
  const auto plan = std::make_shared<const StepPlan>(recurrence.options, spec);
  const RecurrenceShape& shape = plan->shape;
  Routine routine{{}, plan->workspace_bytes()};
  if (plan->has_constant_weights) {
    routine.packings.push_back(packing_of(plan));
  } else {
    routine.kernels.push_back(kernel_of(PackWeights{plan}));
  }
  const bool is_shared_by_units =
      plan->weights.blocks() > std::max<std::int64_t>(shape.rows / kLeastSharedRows, 1) &&
      shape.rows * work_of_a_row(shape) >= kThreadWork;
  if (!is_shared_by_units) {
    routine.kernels.push_back(kernel_of(AllSteps{plan}));
    return routine;
  }
  for (std::int64_t step = 0; step < shape.steps; ++step) {
    if (plan->reset_hidden) routine.kernels.push_back(kernel_of(OneStep{plan, step, Phase::Reset}));
    routine.kernels.push_back(kernel_of(OneStep{plan, step, Phase::Update}));
  }
  return routine;
}

}  // namespace tercet::neon
