// Running a graph on a device.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tercet/device.hpp"
#include "tercet/graph.hpp"
#include "tercet/tensor.hpp"

namespace tercet {

struct SessionOptions {
  /// A name that Device::open takes.
  std::string device = "auto";
  /// Makes it an error for a node to run on the CPU when a GPU was named.
  bool strict = false;
  int threads = 0;       ///< See DeviceOptions.
  std::string limits{};  ///< See DeviceOptions.
};

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// Why a node does not run on the device that was asked for.
struct NodeFinding {
  enum class Kind {
    CannotRun,  ///< It runs nowhere.
    FallsBack,  ///< It runs on the CPU instead.
    Unchecked,  ///< check() could not tell without real inputs.
    Unreached,  ///< Its operator is supported, but check() could not work out its inputs.
  };

  Kind kind = Kind::CannotRun;
  std::string node;  ///< Its name in the model, or "#N" for its position if it has none.
  std::string op;    ///< "Conv".
  std::string reason;

  friend bool operator==(const NodeFinding&, const NodeFinding&) = default;
};

/// Every node of `graph` that would not run on `device`, found without running it.
std::vector<NodeFinding> check(const Graph& graph, const Device& device);

/// Plans a graph once for each set of input shapes, and runs it. Safe to use from several threads.
class Session {
 public:
  /// Throws if the device cannot be opened, or the graph has an operator that Tercet lacks.
  explicit Session(const Graph& graph, const SessionOptions& options = {});
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  /// Runs on inputs from any device, given in the graph's order. The outputs are new, contiguous
  /// tensors in the graph's order, on the device that computed them.
  std::vector<Tensor> run(const std::vector<Tensor>& inputs) const;
  /// The same, with the inputs given by name.
  std::vector<Tensor> run(const std::vector<NamedTensor>& inputs) const;

  const Graph& graph() const;
  const Device& device() const;

  /// The nodes that have run on the CPU although a GPU was named.
  std::vector<NodeFinding> fallbacks() const;

 private:
  struct State;
  State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace tercet
