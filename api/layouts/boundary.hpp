// Capturing a function of tensors that are not Strided. Its graph takes their values, and the index
// arrays that it needs as further inputs. Before each run, the host repeats the steps that gave
// those arrays, on the structures of that run's inputs.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "api/layouts/structure.hpp"
#include "core/ir/graph.hpp"

namespace tercet::layouts {

struct Run {
  std::vector<Tensor> inputs;
  std::vector<Derived> steps{};  ///< Their results so far.
};

class BoundaryRecorder : public std::enable_shared_from_this<BoundaryRecorder> {
 public:
  using Step = std::function<Derived(const Run&)>;

  explicit BoundaryRecorder(const std::shared_ptr<Builder>& builder) : builder_(builder) {}

  /// A symbolic tensor for each of the function's inputs. Call it first, and once.
  std::vector<Tensor> add_inputs(const std::vector<CaptureInput>& inputs);

  /// Adds a step, and gives symbolic stand-ins for all that `example` has.
  Derived record(const Derived& example, Step step);

  // Checks for each run. Inputs are coalesced on their way in, which a function that relies on the
  // order of their arrays must not meet unawares.
  void expect_sorted(int step);
  void expect_same(const Structure& a, const Structure& b);

  /// Returns what the builder has of an output: itself, or its values.
  Tensor add_output(const Tensor& output);

  /// Puts the boundary in front of `graph`, if it needs one.
  void finish(GraphState& graph) const;

 private:
  Tensor add_input(const CaptureInput& input, std::size_t number);
  Tensor add_array(const TensorInfo& info);

  std::weak_ptr<Builder> builder_;
  std::vector<TensorInfo> arrays_;  // The inputs that the nodes see.
  std::vector<Step> steps_;
  std::map<int, std::size_t> input_of_step_;
  std::set<std::size_t> sorted_inputs_;
  std::vector<StructurePtr> constant_outputs_;
  std::vector<int> output_steps_;  // -1 for an output that is Strided, or has constant indices.
};

}  // namespace tercet::layouts
