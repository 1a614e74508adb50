// The inputs of a trial run: those that were given, and random ones for the rest.
#pragma once

#include <vector>

#include "cli/commands.hpp"
#include "cli/shape_option.hpp"

namespace tercet::cli {

class BenchInputs {
 public:
  BenchInputs(const RunOptions& options, const Graph& graph);

  /// How many sets of shapes the ranges have. They all vary together.
  std::int64_t shape_count() const;

  std::vector<NamedTensor> largest() const { return at(1, 1); }
  /// With the shapes that lie `step` of `steps` along the ranges.
  std::vector<NamedTensor> at(std::int64_t step, std::int64_t steps) const;

 private:
  std::vector<NamedTensor> given_;
  std::vector<ValueInfo> made_up_;
  std::vector<ShapeRange> shapes_;
};

}  // namespace tercet::cli
