#include "scheduler/running/execution.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/fail.hpp"
#include "core/tensor/container.hpp"
#include "scheduler/compiling/host_values.hpp"
#include "scheduler/direct.hpp"
#include "scheduler/running/caches.hpp"
#include "scheduler/running/interrupts.hpp"
#include "scheduler/running/trips.hpp"
#include "scheduler/verification/verify.hpp"

namespace tercet {
namespace {

void expect_outputs(const GraphState& graph, const Plan& plan, std::span<const Tensor> inputs,
                    std::span<const Tensor> outputs) {
  if (outputs.size() != graph.outputs.size()) {
    reject("the number of outputs is {}, but the graph gives {}", outputs.size(),
           graph.outputs.size());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = graph.outputs[i].name;
    if (outputs[i].info() != plan.output_infos()[i]) {
      reject("output {} is {}, but these inputs give {}", quote(name), outputs[i].info(),
             plan.output_infos()[i]);
    }
    const TensorState& output = Internal::state(outputs[i]);
    if (output.is_read_only) reject("output {} is read-only", quote(name));
    if (output.builder) reject("a Session cannot run inside Graph::capture");
    const auto overlaps_it = [&](const Tensor& value) {
      return std::ranges::any_of(tensors_in(value), [&](const Tensor& other) {
        return overlap(*Internal::state(other).buffer, Internal::state(other).view, *output.buffer,
                       output.view);
      });
    };
    if (std::any_of(inputs.begin(), inputs.end(), overlaps_it) ||
        std::any_of(outputs.begin(), outputs.begin() + i, overlaps_it)) {
      reject("output {} overlaps an input or another output", quote(name));
    }
  }
}

[[noreturn]] void refuse_copy(bool is_output, const ValueInfo& value, const Backend& backend) {
  reject("zero_copy is set, but {} {} would be copied: it must be on {}{}{}",
         is_output ? "output" : "input", quote(value.name), backend.info().name,
         backend.is_host() ? "" : ", from the start of its buffer",
         is_output ? ", and contiguous" : "");
}

class Execution {
 public:
  Execution(const Regions& regions, Route& route, const Request& request, const WarningSink& warn)
      : regions_(regions),
        graph_(regions.graph()),
        route_(route),
        settings_(route.planner.settings()),
        request_(request),
        warn_(warn),
        lease_(route.frames),
        frame_(lease_.frame()),
        values_(frame_.values) {
    values_.start(graph_, request.inputs);
    for (std::size_t i = 0; i < request.inputs.size() && !request.outputs; ++i) {
      const int value = graph_.input_values[i];
      if (is_container(request.inputs[i]) || !Internal::state(request.inputs[i]).lineage ||
          !settings_.shares_caches())
        continue;
      if (auto cache = returning_cache(request.inputs[i], graph_, value))
        values_.set(value, *std::move(cache));
    }
  }

  std::vector<Tensor> run() && {
    run_region(kNoLoop);
    return std::move(outputs_);
  }

 private:
  void run_region(int loop) {
    for (Position position{loop, 0};;) {
      const PlanPtr plan = run_stage(position);
      if (!plan) continue;
      position = plan->stage().next;
      const auto take_node = [&] { return regions_.of(loop).nodes[position.place++]; };
      switch (plan->stage().end) {
        using enum Stage::End;
        case OfRegion: return;
        case AtOutputs: return copy_outputs();
        case AtRead: break;
        case AtContainer: {
          const int node = take_node();
          in_context([&] { return graph_.describe(node); },
                     [&] { apply_to_containers(graph_.node(node), position); });
          break;
        }
        case AtLoop: {
          const int node = take_node();
          in_context([&] { return graph_.describe(node); },
                     [&] { run_loop(graph_.node(node).repeated_loop, position); });
        }
      }
    }
  }

  const Tensor& value_of(int value) const {
    return regions_.constant(value).defined() ? regions_.constant(value) : values_[value];
  }

  void apply_to_containers(const Operation& node, Position after) {
    Inputs operands;
    for (const int value : node.operands)
      operands.push_back(value == kNoValue ? Tensor() : value_of(value));
    if (node.composite()->definition->reads_items && operands[0].type() != DataType::String) {
      operands[0] = with_tensors(
          operands[0], [&](const Tensor& item) { return transfer(item, home_between_stages()); });
    }
    const std::vector<Tensor> results = apply_node(node, operands, settings_.targets.cpu);
    for (const int value : node.operands) {
      if (value != kNoValue && !regions_.is_needed_from(after, value)) values_.set(value, {});
    }
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      if (node.results[i] != kNoValue) values_.set(node.results[i], results[i]);
    }
  }

  // An item may be an input, a weight or another item, and the caller may write to it.
  void copy_outputs() {
    if (request_.outputs) reject("an output is a sequence or none, which only run() can give");
    const auto own_copy = [&](const Tensor& item) {
      return transfer(packed_copy(item), home_of_outputs());
    };
    for (const int value : graph_.program.outputs)
      outputs_.push_back(with_tensors(value_of(value), own_copy));
  }

  // Null if float16 overflowed, so that the stage must be compiled and run again.
  PlanPtr run_stage(Position start) {
    if (graph_.random_state != kNoValue) values_.set(graph_.random_state, random_state());
    PlanPtr plan = route_.planner.plan_for(start, values_);
    const Stage& stage = plan->stage();
    std::vector<Tensor>& inputs = frame_.stage_inputs;
    stage.signature.gather_inputs(values_, inputs);
    if (stage.ends_graph() && request_.outputs) {
      expect_outputs(graph_, *plan, request_.inputs, *request_.outputs);
      return run_into(*plan, inputs, *request_.outputs) ? plan : nullptr;
    }
    // After other stages, a request that is repeated on the CPU could come to other shapes.
    if (stage.ends_graph() && request_.memory != nullptr && start.loop == kNoLoop &&
        start.place == 0) {
      outputs_ = outputs_in(*request_.memory, *plan);
      return run_into(*plan, inputs, outputs_) ? plan : nullptr;
    }
    if (!plan->compiled()->appends.empty()) return run_with_caches(*plan, inputs) ? plan : nullptr;
    std::vector<Tensor> outputs = allocate_outputs(*plan);
    if (!run_plan(*plan, inputs, outputs)) return nullptr;
    if (stage.ends_graph()) {
      outputs_ = std::move(outputs);
    } else {
      hand_over(*plan, inputs, std::move(outputs));
    }
    return plan;
  }

  // SplitMix64's steps, over the seed, the request and the trips so far.
  std::uint64_t random_key(std::uint64_t seed) const {
    std::uint64_t state = 0;
    for (const std::uint64_t part : {seed, request_.number, trips_begun_}) {
      state += part + 0x9E3779B97F4A7C15;
      state = (state ^ (state >> 30)) * 0xBF58476D1CE4E5B9;
      state = (state ^ (state >> 27)) * 0x94D049BB133111EB;
      state ^= state >> 31;
    }
    return state;
  }

  Tensor random_state() const {
    const std::array keys{random_key(settings_.seed), random_key(0)};
    Tensor words = allocate_tensor({DataType::Uint32, {4}}, settings_.targets.cpu);
    std::memcpy(Internal::state(words).buffer->host_data(), keys.data(), sizeof(keys));
    return words;
  }

  bool run_into(const Plan& plan, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
    if (plan.compiled()->appends.empty()) return run_plan(plan, inputs, outputs);
    std::vector<Tensor> written(outputs.begin(), outputs.end());
    for (const Append& append : plan.compiled()->appends) {
      if (append.is_in_order)
        written[append.output] = with_axis_in_front(outputs[append.output], append.axis);
    }
    return run_plan(plan, inputs, written);
  }

  bool run_with_caches(const Plan& plan, std::vector<Tensor>& inputs) {
    const CompiledStage& compiled = *plan.compiled();
    const BackendPtr& home = home_of_outputs();
    std::vector<Tensor> written(plan.output_infos().size());
    std::vector<Tensor> outputs(written.size());
    std::vector<std::pair<int, CacheExtension>> extensions;
    for (const auto& [input, output, axis, is_in_order] : compiled.appends) {
      const CacheSite site{&graph_, compiled.stage.signature.inputs[input].value, axis};
      const TensorInfo& info = plan.output_infos()[output];
      if (is_in_order && has_returned_to(site, inputs[input])) {
        const BackendPtr& worker =
            settings_.targets.on(compiled.memory.slots[compiled.memory.outputs[output]].side);
        const CacheExtension& extension =
            extensions.emplace_back(output, CacheExtension(inputs[input], info, worker, home))
                .second;
        inputs[input] = extension.past();
        written[output] = extension.present();
      } else {
        outputs[output] = as_cache_of(site, allocate_tensor(info, home));
        written[output] = is_in_order ? with_axis_in_front(outputs[output], axis) : outputs[output];
      }
    }
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (!written[i].defined())
        written[i] = outputs[i] = allocate_output(plan.output_infos()[i], home);
    }
    if (!run_plan(plan, inputs, written)) return false;
    for (const auto& [output, extension] : extensions) outputs[output] = extension.deliver();
    outputs_ = std::move(outputs);
    return true;
  }

  // Placement by cost counts on inputs and outputs that are on the host.
  const BackendPtr& home_between_stages() const {
    return settings_.placement.costs && !settings_.zero_copy ? settings_.targets.cpu
                                                             : settings_.targets.device;
  }

  const BackendPtr& home_of_outputs() const {
    const BackendPtr& device = settings_.targets.device;
    const bool is_fed_there = std::ranges::any_of(request_.inputs, [&](const Tensor& input) {
      const std::span<const Tensor> tensors = tensors_in(input);
      return !tensors.empty() && Internal::state(tensors[0]).backend == device;
    });
    return is_fed_there ? device : settings_.targets.cpu;
  }

  std::vector<Tensor> allocate_outputs(const Plan& plan) const {
    const BackendPtr& home = plan.stage().ends_graph() ? home_of_outputs() : home_between_stages();
    std::vector<Tensor> outputs;
    outputs.reserve(plan.output_infos().size());
    for (const TensorInfo& info : plan.output_infos())
      outputs.push_back(allocate_output(info, home));
    return outputs;
  }

  std::vector<Tensor> outputs_in(const OutputMemory& memory, const Plan& plan) const {
    std::vector<Tensor> outputs;
    for (const TensorInfo& info : plan.output_infos()) {
      const Tensor given = memory(outputs.size(), info);
      outputs.push_back(given.defined() ? given : allocate_output(info, home_of_outputs()));
    }
    expect_outputs(graph_, plan, request_.inputs, outputs);
    return outputs;
  }

  Tensor allocate_output(const TensorInfo& info, const BackendPtr& home) const {
    return allocate_tensor(info, info.type == DataType::String ? settings_.targets.cpu : home);
  }

  // The promise of `zero_copy` is for the caller's tensors, not for those between stages.
  CopyObserver refusal_of_copies(const Stage& stage) const {
    if (!settings_.zero_copy) return nullptr;
    return [this, &stage](bool is_output, int number, const Backend& device) {
      if (is_output) {
        if (stage.ends_graph()) refuse_copy(true, graph_.outputs[number], device);
        return;
      }
      // A loop may have given it another number, or be reading one of its rows.
      const TensorState& copied = Internal::state(frame_.stage_inputs[number]);
      for (std::size_t i = 0; i < request_.inputs.size(); ++i) {
        if (is_container(request_.inputs[i])) continue;
        if (stage.signature.inputs[number].value == graph_.input_values[i] ||
            (copied.buffer == Internal::state(request_.inputs[i]).buffer &&
             !share_memory(*copied.backend, device)))
          refuse_copy(false, graph_.inputs[i], device);
      }
    };
  }

  bool run_plan(const Plan& plan, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
    if (outputs.empty()) return true;
    const std::vector<Tensor> verified =
        settings_.verifies() ? run_verified(graph_, plan.compiled()->verified, plan.extents(),
                                            inputs, settings_.targets, settings_.placement)
                             : std::vector<Tensor>();
    const std::optional<Overflow> overflow =
        plan.run(inputs, outputs, frame_, refusal_of_copies(plan.stage()));
    frame_.unbind();
    if (overflow) {
      for (const int node : route_.planner.keep_wide(overflow->nodes))
        warn_(graph_.describe(node).append(kOverflowWarning));
      return false;
    }
    if (settings_.verifies())
      expect_same_outputs(graph_, plan.stage().outputs, outputs, verified, settings_.targets);
    return true;
  }

  void hand_over(const Plan& plan, std::span<const Tensor> inputs, std::vector<Tensor> outputs) {
    const Stage& stage = plan.stage();
    for (const int value : stage.expired) values_.set(value, {});
    for (const auto& [value, constant] : stage.constants)
      values_.set(value, constant, constant.defined() && !is_weight(constant));
    for (std::size_t i = 0; i < plan.handed_over().size(); ++i) {
      const Program& program = stage.from_extents.program;
      const Tensor& value = plan.handed_over()[i];
      // No GPU has float64, so its arithmetic must stay on the host, at a compile for each length.
      const bool is_for_host = value.type() == DataType::Double && !is_weight(value) &&
                               !settings_.targets.device->is_host();
      values_.set(stage.from_extents.values[i], value,
                  is_for_host || is_small(program.values[program.outputs[i]].info));
    }
    for (const auto& [value, input] : stage.passed_on) values_.set(value, inputs[input]);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      // Each of the next stage's plans may be keyed by these, so they are fetched once for all.
      if (stage.end == Stage::End::AtRead && !is_weight(outputs[i]))
        outputs[i] = transfer(outputs[i], settings_.targets.cpu);
      values_.set(stage.outputs[i], outputs[i]);
    }
    if (const auto& [program, values] = stage.from_results; !values.empty()) {
      outputs.insert(outputs.begin(), inputs.begin(), inputs.end());
      outputs = run_on_host(program, outputs, plan.extents(), graph_, settings_.targets.cpu);
      for (std::size_t i = 0; i < values.size(); ++i) values_.set(values[i], outputs[i]);
    }
    for (const auto& [value, view] : stage.views)
      values_.set(
          value, execute(view.at(plan.extents()), {&values_[value], 1}, {}, settings_.targets.cpu));
    for (const auto& [value, empty, numbers] : stage.containers) {
      std::vector<Tensor> items;
      for (const int number : numbers) {
        items.push_back(values_[number]);
        values_.set(number, {});
      }
      values_.set(value,
                  empty.is_none() ? empty : Tensor::sequence(std::move(items), empty.type()));
    }
  }

  void run_loop(int number, Position after) {
    const Loop& loop = graph_.loops[number];
    const BackendPtr& home = home_between_stages();
    std::vector<int> read = regions_.of(number).captures;
    for (const Loop::Rows& scanned : loop.scanned) read.push_back(scanned.whole);
    // Each trip would move these again.
    for (const int value : read) {
      const Tensor& tensor = values_[value];
      if (tensor.defined() && is_weight(tensor) && !settings_.zero_copy)
        values_.set(value, transfer(tensor, home));
    }

    Trips trips(regions_, number, after, values_, {home, settings_.targets.cpu});
    for (; trips.begin_next(); trips.end_trip()) {
      poll_interrupt_check();
      ++trips_begun_;
      run_region(number);
    }
    trips.give_outputs();

    std::ranges::remove_copy(loop.operands(), std::back_inserter(read), kNoValue);
    for (const int value : read) {
      if (!regions_.is_needed_from(after, value)) values_.set(value, {});
    }
  }

  const Regions& regions_;
  const GraphState& graph_;
  Route& route_;
  const RunSettings& settings_;
  const Request& request_;
  const WarningSink& warn_;
  FramePool::Lease lease_;
  Frame& frame_;
  RunValues& values_;
  std::vector<Tensor> outputs_;
  std::uint64_t trips_begun_ = 0;
};

}  // namespace

std::vector<Tensor> execute_request(const Regions& regions, Route& route, const Request& request,
                                    const WarningSink& warn) {
  return Execution(regions, route, request, warn).run();
}

}  // namespace tercet
