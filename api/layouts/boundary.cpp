#include "api/layouts/boundary.hpp"

#include <algorithm>

#include "api/layouts/arrays.hpp"
#include "api/layouts/construction.hpp"
#include "core/base/fail.hpp"
#include "core/ir/builder.hpp"
#include "core/operators/families.hpp"
#include "tercet/layouts.hpp"

namespace tercet::layouts {
namespace {

// With one entry in each matrix. A jagged tensor has two in each row, lest that axis broadcast.
Pattern example_pattern(const TensorInfo& info) {
  const Dims& shape = info.shape;
  const LayoutOptions& options = info.layout_options;
  if (info.layout == Layout::Mkldnn) return channel_pattern(shape, options.block);
  const DataType index_type = chosen_index_type(options.index_type, DataType::Int64);
  if (info.layout == Layout::Jagged) {
    if (shape.size() < 2 || shape[0] < 0 || shape[1] != kRagged)
      reject("shape {} is not [rows, kRagged, ...]", shape);
    return {Layout::Jagged, shape.slice(0, 2), {}, multiples(shape[0] + 1, 2, index_type), {},
            2 * shape[0]};
  }
  Pattern pattern = sparse_pattern(info.layout, shape, options.dense_rank, options.block);
  // A batch of coordinates has none, which every matrix then has equally many of.
  const bool is_batch = info.layout == Layout::Sparse && pattern.rank() > 2;
  pattern.entries = pattern.shape.product() > 0 && !is_batch ? 1 : 0;
  const auto zeros = [&](const Dims& extents) {
    return reshape(multiples(extents.product(), 0, index_type), extents);
  };
  if (info.layout == Layout::Sparse) {
    pattern.indices = zeros({pattern.rank(), pattern.entries});
    return pattern;
  }
  const std::int64_t lines = pattern.lines();
  pattern.indices = zeros(joined(pattern.batch(), {pattern.entries}));
  pattern.offsets = zeros(joined(pattern.batch(), {lines + 1}));
  const HostIndices offsets(pattern.offsets);
  for (std::int64_t i = 0, size = offsets.size(); i < size; ++i)
    offsets.set(i, i % (lines + 1) == 0 ? 0 : pattern.entries);
  return pattern;
}

Dims example_values(const Pattern& pattern, Dims shape) {
  if (pattern.layout != Layout::Mkldnn)
    return joined(pattern.value_axes(), shape.slice(pattern.rank(), shape.size()));
  shape[1] = (shape[1] + pattern.block[0] - 1) / pattern.block[0];
  return joined(shape, pattern.block);
}

StructurePtr snapshot_of(const Structure& structure) {
  Pattern pattern = structure.pattern().on_host();
  for (Tensor* array : {&pattern.offsets, &pattern.indices}) {
    if (array->defined()) *array = copy(*array);
  }
  return std::make_shared<Structure>(std::move(pattern));
}

bool is_strided(const ValueInfo& info) { return info.layout == Layout::Strided; }

}  // namespace

Tensor BoundaryRecorder::add_array(const TensorInfo& info) {
  const std::shared_ptr<Builder> builder = builder_.lock();
  if (!builder) reject("a tensor from inside Graph::capture was used after the capture ended");
  arrays_.push_back(info);
  return builder->add_input(static_cast<int>(arrays_.size()) - 1, symbolic(info));
}

Tensor BoundaryRecorder::add_input(const CaptureInput& input, std::size_t number) {
  const TensorInfo& info = input.example;
  if (info.layout == Layout::Strided) return add_array(info);
  const Pattern pattern =
      input.tensor.defined() ? pattern_of(coalesce(input.tensor)).on_host() : example_pattern(info);
  StructurePtr structure = std::make_shared<Structure>(pattern);
  if (info.layout != Layout::Mkldnn) {
    input_of_step_[static_cast<int>(steps_.size())] = number;
    const auto own = [number](const Run& run) {
      return Derived{structured_of(run.inputs[number]).structure};
    };
    structure = record({structure}, own).structure;
  }
  return compose(structure, add_array({info.type, example_values(pattern, info.shape)}));
}

std::vector<Tensor> BoundaryRecorder::add_inputs(const std::vector<CaptureInput>& inputs) {
  std::vector<Tensor> symbolic;
  symbolic.reserve(inputs.size());
  for (const CaptureInput& input : inputs) symbolic.push_back(add_input(input, symbolic.size()));
  return symbolic;
}

void BoundaryRecorder::expect_sorted(int step) {
  if (input_of_step_.contains(step)) sorted_inputs_.insert(input_of_step_.at(step));
}

void BoundaryRecorder::expect_same(const Structure& a, const Structure& b) {
  const auto at_run_time = [](const Structure& structure) {
    const StructurePtr fixed = structure.is_symbolic() ? nullptr : snapshot_of(structure);
    return [fixed, step = structure.step()](const Run& run) -> const Structure& {
      return fixed ? *fixed : *run.steps[step].structure;
    };
  };
  record({}, [first = at_run_time(a), second = at_run_time(b)](const Run& run) {
    first(run).expect_same_as(second(run));
    return Derived();
  });
}

Derived BoundaryRecorder::record(const Derived& example, Step step) {
  Derived symbolic;
  if (example.structure) {
    symbolic.structure = std::make_shared<Structure>(
        example.structure->pattern(), shared_from_this(), static_cast<int>(steps_.size()));
  }
  for (const auto array : {&Derived::offsets, &Derived::positions, &Derived::order}) {
    if ((example.*array).defined()) symbolic.*array = add_array((example.*array).info());
  }
  steps_.push_back(std::move(step));
  return symbolic;
}

Tensor BoundaryRecorder::add_output(const Tensor& output) {
  const StructuredTensor* structured = Internal::structured(output);
  const bool varies = structured != nullptr && structured->structure->is_symbolic();
  output_steps_.push_back(varies ? structured->structure->step() : -1);
  constant_outputs_.push_back(structured != nullptr && !varies ? snapshot_of(*structured->structure)
                                                               : nullptr);
  return structured != nullptr ? structured->values : output;
}

void BoundaryRecorder::finish(GraphState& graph) const {
  if (std::ranges::all_of(graph.inputs, is_strided) &&
      std::ranges::all_of(graph.outputs, is_strided))
    return;
  const auto cross = [steps = steps_, constants = constant_outputs_, sorted_inputs = sorted_inputs_,
                      output_steps = output_steps_](const std::vector<Tensor>& inputs) {
    Run run;
    GraphBoundary::Crossing crossing{{}, constants};
    for (const Tensor& input : inputs) {
      if (sorted_inputs.contains(run.inputs.size()) && !pattern_of(input).is_coalesced) {
        reject(
            "input {} is unsorted or has duplicates, but the graph uses its arrays in order; pass "
            "coalesce() of it",
            run.inputs.size());
      }
      const Tensor& sorted = run.inputs.emplace_back(coalesce(input));
      crossing.inputs.push_back(sorted.layout() == Layout::Strided ? sorted : values_of(sorted));
    }
    for (const Step& step : steps) {
      const Derived& derived = run.steps.emplace_back(step(run));
      for (const Tensor& array : {derived.offsets, derived.positions, derived.order}) {
        if (array.defined()) crossing.inputs.push_back(array);
      }
    }
    for (std::size_t i = 0; i < output_steps.size(); ++i) {
      if (output_steps[i] >= 0) crossing.outputs[i] = run.steps[output_steps[i]].structure;
    }
    return crossing;
  };
  graph.boundary =
      std::make_shared<GraphBoundary>(GraphBoundary{graph.inputs, graph.outputs, arrays_, cross});
  const std::vector<ValueInfo>& declared = graph.boundary->inputs;
  graph.inputs.clear();
  for (const TensorInfo& array : arrays_) {
    const std::size_t number = graph.inputs.size();
    graph.inputs.push_back(
        {number < declared.size() ? declared[number].name : "an index array", array.type});
  }
  for (ValueInfo& output : graph.outputs) output = {output.name, output.type};
}

}  // namespace tercet::layouts
