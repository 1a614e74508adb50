// Answering a decomposition that asks for a value's contents, and noting what a request must
// repeat.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "scheduler/compiling/host_values.hpp"
#include "scheduler/compiling/stage.hpp"

namespace tercet {

/// Unwinds a decomposition that has asked for a value which the device must compute first.
struct ReadMustWait : std::exception {
  explicit ReadMustWait(int value) : value(value) {}

  int value;
};

class HostReader {
 public:
  /// Both must outlive it.
  HostReader(const GraphState& graph, SymbolTable& symbols, BackendPtr cpu)
      : graph_(graph), symbols_(symbols), host_({}, std::move(cpu)) {}

  /// In the order of the program's inputs.
  void add_input(Tensor example) { host_.add_input(std::move(example)); }
  /// A node cannot be cut in two, so the host does even large work within one.
  void begin_node(const Program& program) {
    first_value_of_node_ = static_cast<int>(program.values.size());
  }

  // These are the members of Builder::Host.
  Tensor read(const Program& program, int value);
  std::vector<Extent> read_extents(const Program& program, int value);

  HostReads reads_of(const Program& program) const;

 private:
  Dependence expect_readable(const Program& program, int value);
  int first_work_behind(const Program& program, int value) const;

  const GraphState& graph_;
  SymbolTable& symbols_;
  HostValues host_;
  int first_value_of_node_ = 0;
  // By value, as far as the program has been followed.
  std::vector<Dependence> dependences_;
  std::vector<int> first_work_;  // The first value behind it that is work for the device.

  std::vector<int> values_read_;
  std::vector<HostReads::Read> reads_;
  std::map<int, Tensor> contents_;
  std::map<int, std::vector<Extent>> extents_;
};

}  // namespace tercet
