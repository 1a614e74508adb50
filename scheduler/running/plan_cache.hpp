// The plans that a session keeps, within a bound on their memory.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "scheduler/planning/unfolding.hpp"
#include "scheduler/running/plan.hpp"

namespace tercet {

struct PlannedStage {
  Stage stage;
  Plan plan;
  Program unfolded;  ///< Only if it has reads, to check them by.
  Program verified;  ///< Only in a session that verifies: the plan's operators, before fusion.
  /// The constants that were made for it, such as a mask. Other plans may have the same.
  std::vector<BufferPtr> derived;
};

using PlannedStagePtr = std::shared_ptr<const PlannedStage>;

/// Safe to use from several threads.
class PlanCache {
 public:
  /// For one stage. Each is compared with a request in turn.
  static constexpr std::size_t kMostPlans = 32;

  /// What the plans other than each stage's latest may take in all. Most go to shapes that have
  /// come back, so that a stream which never repeats one holds little.
  struct Budget {
    std::size_t for_new_shapes;
    std::size_t for_recurring_shapes;
  };

  PlanCache(Budget budget, Targets targets) : left_(budget), targets_(std::move(targets)) {}

  /// A plan is keyed by its inputs' shapes and strides, and by the values that the host read to
  /// make it. Null if none fits.
  PlannedStagePtr find(Position start, const RunValues& values);
  void add(Position start, PlannedStagePtr planned);

  void clear();

 private:
  struct Kept {
    PlannedStagePtr planned;
    bool recurs;
  };
  struct Plans {
    std::list<Kept> kept;                   // The most recently used comes first.
    std::deque<std::size_t> recent_shapes;  // Hashed, and also of plans that were dropped.
    Budget spent{};
  };

  bool suits(const PlannedStage& planned, const RunValues& values) const;
  void trim(Plans& plans);

  Budget left_;
  Targets targets_;
  std::mutex mutex_;
  std::map<Position, Plans> by_start_;
};

}  // namespace tercet
