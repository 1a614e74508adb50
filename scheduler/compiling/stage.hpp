// The part of a region that runs as one plan: what it takes, what it reads on the host, and what it
// gives.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "scheduler/compiling/regions.hpp"
#include "scheduler/compiling/signature.hpp"

namespace tercet {

/// The values that decomposition asked for, such as a shape that is an input. The host computes
/// them for a request before any plan is chosen.
struct HostReads {
  struct Read {
    int formulas_before;          ///< Those that computing it may need.
    std::vector<Extent> symbols;  ///< Its integers, or else none.
    Tensor contents;              ///< Without symbols, the stage serves only these.
  };

  Program program{};  ///< It takes the stage's inputs, and has an output for each read.
  std::vector<Read> reads{};
  bool depend_on_data = false;  ///< Otherwise they are the same whenever the inputs' shapes are.
};

/// Nodes of a region that follow each other. A stage ends before a loop, and before a node that
/// reads a value which takes real work: the device must have finished that first.
///
/// A sequence that the stage itself makes is only a list of its values, and costs nothing. One of
/// the run's may have any length, so the stage also ends before a node that takes such a container,
/// which is then applied to the real tensors. And it ends before outputs with a container among
/// them.
struct Stage {
  enum class End : std::uint8_t { OfRegion, AtLoop, AtRead, AtContainer, AtOutputs };

  End end = End::OfRegion;
  Position next{};
  Signature signature{};
  HostReads reads{};

  // These are values of the graph.
  std::vector<int> outputs{};  ///< Of its program. At the end of the graph, the graph's own.
  std::vector<int> expired{};  ///< Inputs that nothing needs after it.

  // What later stages get without any kernel.
  std::vector<std::pair<int, Tensor>> constants{};
  std::vector<std::pair<int, int>> passed_on{};  ///< A value, and the input that it is.
  /// A broadcast is handed over as the tensor behind it, to which these views are applied in turn.
  std::vector<std::pair<int, SymbolicOperator>> views{};

  /// Its items are handed over as values with numbers beyond the graph's.
  struct Container {
    int value;
    Tensor empty;  ///< None, or a sequence of its type.
    std::vector<int> items;
  };
  std::vector<Container> containers{};

  /// What the host computes of them: the outputs of a program, and the values that those are.
  struct HostPart {
    Program program{};
    std::vector<int> values{};
  };
  HostPart from_extents{};  ///< Once for each plan.
  /// The arithmetic between its results and the read that ends it, which takes the stage's inputs
  /// and then its outputs.
  HostPart from_results{};

  bool ends_graph() const { return end == End::OfRegion && next.loop == kNoLoop; }

  /// What its extents come to in a request, or nothing if it does not serve that.
  std::optional<ExtentValues> extents_for(const RunValues& values, const SymbolTable& symbols,
                                          const Backend& device, const BackendPtr& cpu) const;
};

}  // namespace tercet
