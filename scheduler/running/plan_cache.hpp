// The plans that a session keeps, and with them their compiled stages, within a bound on their
// memory.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <vector>

#include "scheduler/running/plan.hpp"

namespace tercet {

/// Safe to use from several threads.
class PlanCache {
 public:
  /// For one stage. As many more may be kept that are each the last of their compiled stage.
  static constexpr std::size_t kMostPlans = 32;

  /// What the plans other than each stage's latest may take in all. Most goes to shapes that have
  /// come back and to compiled stages that have served several, so that a stream which never
  /// repeats a shape holds little.
  struct Budget {
    std::size_t for_new_shapes;
    std::size_t for_recurring_shapes;
  };

  explicit PlanCache(Budget budget) : left_(budget) {}

  /// By the values' shapes alone, which is all that most plans depend on. Null if none fits.
  PlanPtr find(Position start, const RunValues& values);
  PlanPtr find(Position start, const CompiledStagePtr& compiled, const ExtentValues& extents);

  /// The latest plan of each compiled stage, from the stage that was compiled last.
  std::vector<PlanPtr> latest_of_each(Position start);

  void add(Position start, PlanPtr plan);
  void clear();

 private:
  struct Kept {
    PlanPtr plan;
    bool recurs;
    bool has_forerunner;  // Its compiled stage has served another shape.
  };
  struct Plans {
    std::list<Kept> kept;                   // The most recently used comes first.
    std::deque<std::size_t> recent_shapes;  // Hashed, and also of plans that were dropped.
    Budget spent{};
  };

  template <class Predicate>
  PlanPtr use_first(Position start, const Predicate& suits);
  void trim(Plans& plans);

  Budget left_;
  std::mutex mutex_;
  std::map<Position, Plans> by_start_;
};

}  // namespace tercet
