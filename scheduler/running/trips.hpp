// One run of a loop: what each trip is given, and what is kept of it.
#pragma once

#include <optional>
#include <vector>

#include "scheduler/compiling/regions.hpp"
#include "scheduler/compiling/run_values.hpp"
#include "scheduler/settings.hpp"

namespace tercet {

/// Rows of one shape, as they come.
class RowStack {
 public:
  /// Room is made for `expected` rows at first, and then doubled.
  RowStack(std::int64_t expected, Targets targets)
      : expected_(expected), targets_(std::move(targets)) {}

  void push(const Tensor& row);
  /// A view, with the rows along `rows.axis`.
  Tensor whole(const Loop::Rows& rows) const;

 private:
  void grow(const TensorInfo& row);

  std::int64_t expected_;
  Targets targets_;
  Tensor room_;
  std::int64_t count_ = 0;
};

class Trips {
 public:
  /// Reads the loop's operands. It stacks, on `targets.device`, the results that are needed `after`
  /// it.
  Trips(const Regions& regions, int loop, Position after, RunValues& values,
        const Targets& targets);

  /// Gives the body its parameters, or returns false if the loop has ended.
  bool begin_next();
  /// Takes the body's results.
  void end_trip();
  void give_outputs();

 private:
  const Tensor& value_of(int value) const;
  bool holds(int condition) const;
  void take_scanned();

  const Regions& regions_;
  const Loop& loop_;
  RunValues& values_;
  BackendPtr cpu_;
  bool is_counter_read_;
  std::int64_t limit_ = INT64_MAX;
  std::int64_t trip_ = 0;
  bool goes_on_;
  std::vector<Tensor> carried_;
  std::vector<Tensor> scanned_;  // With their rows along the first axis, in the order of the trips.
  std::vector<std::optional<RowStack>> stacks_;
};

}  // namespace tercet
