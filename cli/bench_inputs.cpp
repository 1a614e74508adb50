#include "cli/bench_inputs.hpp"

#include <algorithm>

#include "cli/running.hpp"
#include "conformance/random.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"

namespace tercet::cli {
namespace {

// Floats in [0, 1), and otherwise 0 or 1, which most operators take without reaching a slow case.
Tensor random_input(const ValueInfo& input) {
  if (input.is_sequence) reject("input {} is a sequence; give it with --input", quote(input.name));
  if (input.type == DataType::Undefined || !input.shape ||
      std::ranges::count(*input.shape, kDynamic) > 0) {
    reject("input {} is {}, so it cannot be made up; give it with --input, or its --shape",
           quote(input.name), to_string(input));
  }
  conformance::Random random(input.name);
  const Tensor values = Tensor::empty({DataType::Float, *input.shape});
  for (float& value : values.data<float>()) value = static_cast<float>(random.between(0, 1));
  return cast(kFloats.contains(input.type) ? values : round(values), input.type);
}

}  // namespace

BenchInputs::BenchInputs(const RunOptions& options, const Graph& graph)
    : given_(load_inputs(options, graph)), shapes_(parse_shapes(options.shapes, graph)) {
  for (const ValueInfo& input : graph.inputs()) {
    if (std::ranges::count(given_, input.name, &NamedTensor::name) == 0) made_up_.push_back(input);
  }
  for (const ShapeRange& shape : shapes_) {
    if (std::ranges::count(made_up_, shape.input, &ValueInfo::name) == 0)
      reject("--shape names {}, which is no input that is left to make up", quote(shape.input));
    if (std::ranges::count(shapes_, shape.input, &ShapeRange::input) > 1)
      reject("--shape names {} twice", quote(shape.input));
  }
}

std::int64_t BenchInputs::shape_count() const {
  std::int64_t count = 1;
  for (const ShapeRange& shape : shapes_) count = std::max(count, shape.count());
  return count;
}

std::vector<NamedTensor> BenchInputs::at(std::int64_t step, std::int64_t steps) const {
  std::vector<NamedTensor> inputs = given_;
  for (ValueInfo input : made_up_) {
    const auto range = std::ranges::find(shapes_, input.name, &ShapeRange::input);
    if (range != shapes_.end()) input.shape = range->at(step, steps);
    inputs.push_back({input.name, random_input(input)});
  }
  return inputs;
}

}  // namespace tercet::cli
