// Running a program's operators on the host, one by one: for weights, shapes and counts.
#pragma once

#include <span>
#include <unordered_map>

#include "core/ir/builder.hpp"
#include "core/ir/graph.hpp"

namespace tercet {

/// The values of one program in one request. Only what is asked for is computed, once. It throws
/// NeedsInputValues for what depends on an input that is missing.
class HostValues {
 public:
  /// `extents` must outlive it. Without them, they are the example's.
  HostValues(std::span<const Tensor> inputs, BackendPtr cpu, const ExtentValues* extents = nullptr)
      : inputs_(inputs.begin(), inputs.end()), cpu_(std::move(cpu)), extents_(extents) {}

  void add_input(Tensor input) { inputs_.push_back(std::move(input)); }

  /// A contiguous CPU tensor that shares no memory with the inputs.
  Tensor read(const Program& program, int value);

  /// The same elements as they lie, which may be in an input or a constant.
  const Tensor& value_of(const Program& program, int value);

 private:
  std::vector<Tensor> inputs_;
  BackendPtr cpu_;
  const ExtentValues* extents_;
  std::unordered_map<int, Tensor> known_;
};

/// The outputs of a program that has no other values than they need. Each is contiguous, from the
/// start of its buffer. An error names its node in `graph`.
std::vector<Tensor> run_on_host(const Program& program, std::span<const Tensor> inputs,
                                const ExtentValues& extents, const GraphState& graph,
                                const BackendPtr& cpu);

/// A constant, a list of extents or an iota, on the CPU.
Tensor source_on_host(const Value& value, const ExtentValues& extents, const BackendPtr& cpu);

}  // namespace tercet
