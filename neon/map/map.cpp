// The map kernel, whose work items are the output's elements.
#include "neon/map/map.hpp"

#include <algorithm>
#include <optional>

#include "neon/families.hpp"
#include "neon/map/evaluator.hpp"
#include "neon/map/stream.hpp"
#include "neon/strings/string_map.hpp"

namespace tercet::neon {
namespace {

// Some ten microseconds of work, in bytes times MapProgram::cost.
constexpr std::int64_t kGrainWork = 1 << 19;

std::int64_t grain_of(const MapPlan& plan, const Dims& shape) {
  const std::int64_t worth_a_thread =
      std::max(kGrainWork / (plan.program.cost * plan.program.widest_element), kSmallestMapTile);
  if (!plan.transposed) return worth_a_thread;
  // A window needs several slices of the transposed axis to form tiles, but leave some windows.
  const int axis = *plan.transposed;
  const std::int64_t slices =
      std::min(choose_tile(shape, plan.capacity, axis)[axis], shape[axis] / 4);
  return std::max(worth_a_thread, slices * dense_strides(shape)[axis]);
}

class MapKernel final : public DeviceKernel {
 public:
  // With `in_place_of`, the output takes the place of that binding, which is then Input 0.
  MapKernel(std::string name, MapPlan plan, const View& output,
            std::optional<std::size_t> in_place_of = {})
      : DeviceKernel({.name = std::move(name),
                      .items = output.size(),
                      .grain = grain_of(plan, output.shape),
                      .scratch_bytes = plan.scratch_bytes(),
                      .is_parallelisable = true}),
        plan_(std::move(plan)),
        output_(output),
        in_place_of_(in_place_of) {}

  void run(const Bindings& bindings, Window window, std::span<std::byte> scratch) const override {
    Evaluator evaluator(plan_, std::span(bindings.inputs).subspan(in_place_of_.value_or(0)),
                        window.size(), scratch.data());
    if (in_place_of_)
      evaluator.rebind(0, bindings.output->host_data() + output_.offset * plan_.result_size(), 0);
    while (window.size() > 0) {
      const Box box = leading_box(output_.shape, window);
      const std::int64_t first = output_.offset + offset_of(box.start, output_.strides);
      evaluator.evaluate(box, bindings.output->host_data() + first * plan_.result_size(),
                         output_.strides);
      window.begin += box.extents.product();
    }
    if (plan_.streams_output) finish_streaming();
  }

 private:
  MapPlan plan_;
  View output_;
  std::optional<std::size_t> in_place_of_;
};

std::string kernel_name(const Expression& expression, DataType type) {
  return expression.name().append("_").append(to_string(type));
}

}  // namespace

Routine prepare(const MapPrimitive& map, const KernelSpec& spec) {
  std::string name = kernel_name(map.expression, spec.output.type);
  if (has_strings(map.expression)) return prepare_string_map(std::move(name), map.expression, spec);
  Routine routine;
  routine.kernels.push_back(std::make_unique<MapKernel>(
      std::move(name), MapPlan(map.expression, spec, /*takes_runs=*/true), spec.output));
  return routine;
}

std::unique_ptr<DeviceKernel> map_over_output(const FusedMap& map, const KernelSpec& spec) {
  KernelSpec own{{}, map.inputs, View::dense({spec.output.type, map.shape})};
  own.inputs.insert(own.inputs.begin(), own.output);
  own.output.offset = spec.output.offset;
  own.fast_math = spec.fast_math;
  return std::make_unique<MapKernel>(kernel_name(map.expression, spec.output.type),
                                     MapPlan(map.expression, own, /*takes_runs=*/false), own.output,
                                     spec.inputs.size() - 1);
}

}  // namespace tercet::neon
