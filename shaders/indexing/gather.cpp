// The gather kernel. There is one program for each size of element.
#include <fmt/core.h>

#include "shaders/families.hpp"
#include "shaders/indexing/places.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {

PassPlan prepare(const GatherPrimitive& gather, const KernelSpec& spec, const GpuLimits& limits) {
  constexpr double kCacheLine = 64;
  const View& table = spec.inputs[0];
  const PlaceFinder finder(gather.data, spec, table);
  const int lanes = lanes_of(table.type);
  const bool has_rows = finder.indices.strides.back() == 0 && finder.walk.strides.back() == 1;
  std::vector<WorkAxis> axes = work_axes(spec.output.shape);
  axes.push_back(slab_axis(table));

  const auto describe = [&](const Box& box) {
    const std::span<const Range> picks(box.begin(), box.end() - 1);
    const View slab = slab_of(table, box.back());
    const View result = within(spec.output, picks);
    const std::int64_t skew = result.offset % lanes;
    ShaderLaunch launch = finder.launch_for(picks, slab.offset);
    launch.operands.insert(launch.operands.end(), {{0, slab}, {kOutputSlot, result}});
    launch.parameters.add("slab_size", slab.size());
    launch.parameters.add("is_whole_table", slab.size() == axes.back().extent ? 1 : 0);
    launch.parameters.add("holds_bools", table.type == DataType::Bool ? 1 : 0);
    launch.parameters.add("skew", skew);
    launch.parameters.add_axes("result_axes", result);
    launch.invocations = divide_up(skew + result.size(), lanes);
    const std::int64_t row = has_rows ? result.shape.back() : 1;
    if (row >= 2 * std::int64_t{lanes}) launch.operations /= lanes;
    launch.bytes += 2 * memory_traffic(result) + kCacheLine * result.size() / row;
    return launch;
  };
  Shader shader{fmt::format("gather_{}", to_string(table.type)),
                fmt::format("#include \"indexing/gather.shader\" bytes={} lanes={}\n",
                            size_of(table.type), lanes),
                {"indices", "status", "source", "result"}};
  return {{make_pass(std::move(shader), axes, describe, limits)}};
}

}  // namespace tercet::shaders
