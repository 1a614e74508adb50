// Working out on the host the values that a plan depends on, such as a shape given as an input.
#pragma once

#include <span>
#include <unordered_map>

#include "core/graph/tape.hpp"

namespace tercet {

/// The values of one tape's entries for one set of inputs. Only what is asked for is computed,
/// once. It throws NeedsInputValues for what depends on an input that is missing.
class HostValues {
 public:
  HostValues(std::span<const Tensor> inputs, BackendPtr cpu)
      : inputs_(inputs.begin(), inputs.end()), cpu_(std::move(cpu)) {}

  void add_input(Tensor input) { inputs_.push_back(std::move(input)); }

  /// A contiguous CPU tensor that shares no memory with the inputs.
  Tensor read(std::span<const TapeEntry> entries, int entry);

  /// The same values as they lie, which may be in an input or a constant.
  const Tensor& value_of(std::span<const TapeEntry> entries, int entry);

 private:
  Tensor compute(const TapeEntry& entry);

  std::vector<Tensor> inputs_;
  BackendPtr cpu_;
  std::unordered_map<int, Tensor> known_;
};

/// A value that was read while tracing. The trace holds only for inputs that give it again.
struct HostRead {
  int entry;
  Tensor value;
};

/// Whether `inputs`, of the shapes that were traced, give the same `reads`.
bool reads_hold(std::span<const TapeEntry> entries, std::span<const HostRead> reads,
                std::span<const Tensor> inputs, const BackendPtr& cpu);

}  // namespace tercet
