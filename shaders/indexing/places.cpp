#include "shaders/indexing/places.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {

PlaceFinder::PlaceFinder(const Indexing& indexing, const KernelSpec& spec, const View& table)
    : walk{table.type, spec.inputs[1].shape, indexing.walk, table.offset},
      indices(spec.inputs[1]),
      index_step(spec.inputs.size() > 2 ? spec.inputs[2].offset - indices.offset : 0),
      extents(indexing.extents),
      strides(indexing.strides) {
  if (footprint(table).size() > UINT32_MAX || std::ranges::max(extents) > INT32_MAX) {
    fail(ErrorCode::Unsupported, "a GPU indexes at most {} elements, and {} along an axis",
         UINT32_MAX, INT32_MAX);
  }
}

ShaderLaunch PlaceFinder::launch_for(std::span<const Range> picks, std::int64_t origin) const {
  const View first = within(indices, picks);
  Footprint all = footprint(first);
  (index_step < 0 ? all.begin : all.end) += index_step * (extents.size() - 1);

  ShaderLaunch launch;
  launch.operands = {{1, {first.type, {all.size()}, {1}, all.begin}},
                     {kStatusSlot, View::dense({DataType::Uint32, {4}})}};
  Parameters& parameters = launch.parameters;
  for (int k = 0; k < kMaxRank; ++k) {
    parameters.add(fmt::format("extent{}", k), k < extents.size() ? extents[k] : 0);
    parameters.add(fmt::format("stride{}", k), k < extents.size() ? strides[k] : 0);
  }
  parameters.add("depth", extents.size());
  parameters.add("index_words", first.type == DataType::Int64 ? 2 : 1);
  parameters.add("index_step", index_step);
  parameters.add("first_index", first.offset - all.begin);
  parameters.add_axes("index_axes", first);
  parameters.add("first_place", within(walk, picks).offset - origin);
  parameters.add_axes("walk_axes", within(walk, picks));
  parameters.add("count", first.size());
  launch.operations = static_cast<double>(first.size()) * (12 * first.rank() + 15 * extents.size());
  launch.bytes = memory_traffic(first) * extents.size();
  return launch;
}

WorkAxis slab_axis(const View& table) { return {footprint(table).size()}; }

View slab_of(const View& table, Range range) {
  return {table.type, {range.count}, {1}, footprint(table).begin + range.begin};
}

int lanes_of(DataType type) { return static_cast<int>(kQuadBytes / size_of(type)); }

}  // namespace tercet::shaders
