#include "scheduler/running/plan_cache.hpp"

#include <algorithm>
#include <unordered_set>

namespace tercet {
namespace {

std::size_t hash_of_shapes(const Plan& plan) {
  std::size_t hash = 0;
  for (const View& view : plan.input_views()) {
    for (const std::int64_t extent : view.shape) hash = hash * 1'000'003 + extent;
  }
  return hash;
}

// The compiled stages that are kept, and what another would add to their memory.
class KeptStages {
 public:
  explicit KeptStages(const CompiledStage& first) : stages_{&first} {}

  std::size_t size() const { return stages_.size(); }
  bool contains(const CompiledStage& stage) const {
    return std::ranges::count(stages_, &stage) > 0;
  }
  void add(const CompiledStage& stage) { stages_.push_back(&stage); }

  std::size_t further_bytes(const CompiledStage& stage) {
    for (; counted_ < stages_.size(); ++counted_) {
      for (const BufferPtr& buffer : stages_[counted_]->derived) constants_.insert(buffer.get());
    }
    std::size_t bytes = stage.bytes();
    for (const BufferPtr& buffer : stage.derived)
      bytes += constants_.contains(buffer.get()) ? 0 : buffer->size();
    return bytes;
  }

 private:
  std::vector<const CompiledStage*> stages_;
  std::size_t counted_ = 0;
  std::unordered_set<const Buffer*> constants_;
};

}  // namespace

template <class Predicate>
PlanPtr PlanCache::use_first(Position start, const Predicate& suits) {
  const std::scoped_lock lock(mutex_);
  std::list<Kept>& kept = by_start_[start].kept;
  const auto place =
      std::ranges::find_if(kept, [&](const Kept& each) { return suits(*each.plan); });
  if (place == kept.end()) return nullptr;
  place->recurs |= place != kept.begin();
  kept.splice(kept.begin(), kept, place);
  return place->plan;
}

PlanPtr PlanCache::find(Position start, const RunValues& values) {
  return use_first(start, [&](const Plan& plan) {
    return !plan.stage().reads.depend_on_data && plan.fits(values);
  });
}

PlanPtr PlanCache::find(Position start, const CompiledStagePtr& compiled,
                        const ExtentValues& extents) {
  return use_first(start, [&](const Plan& plan) {
    return plan.compiled() == compiled && plan.extents() == extents;
  });
}

std::vector<PlanPtr> PlanCache::latest_of_each(Position start) {
  const std::scoped_lock lock(mutex_);
  std::vector<PlanPtr> latest;
  for (const Kept& each : by_start_[start].kept) {
    if (std::ranges::count(latest, each.plan->compiled(), &Plan::compiled) == 0)
      latest.push_back(each.plan);
  }
  std::ranges::sort(latest, std::greater(),
                    [](const PlanPtr& plan) { return plan->compiled()->serial; });
  return latest;
}

void PlanCache::add(Position start, PlanPtr plan) {
  const std::scoped_lock lock(mutex_);
  Plans& plans = by_start_[start];
  auto& [kept, recent_shapes, spent] = plans;
  const std::size_t shapes = hash_of_shapes(*plan);
  const bool has_forerunner = std::ranges::any_of(
      kept, [&](const Kept& each) { return each.plan->compiled() == plan->compiled(); });
  kept.push_front({std::move(plan), std::ranges::count(recent_shapes, shapes) > 0, has_forerunner});
  recent_shapes.push_back(shapes);
  if (recent_shapes.size() > 2 * kMostPlans) recent_shapes.pop_front();
  trim(plans);
}

// The stage gives back its part of the budget, and takes it anew for as many plans as fit.
void PlanCache::trim(Plans& plans) {
  auto& [kept, recent_shapes, spent] = plans;
  left_.for_new_shapes += std::exchange(spent.for_new_shapes, 0);
  left_.for_recurring_shapes += std::exchange(spent.for_recurring_shapes, 0);
  if (kept.empty()) return;

  KeptStages stages(*kept.front().plan->compiled());
  std::size_t count = 1;
  const auto try_to_keep = [&](const Kept& each, bool is_new_stage) {
    const CompiledStage& compiled = *each.plan->compiled();
    const auto part = each.recurs || (is_new_stage && each.has_forerunner)
                          ? &Budget::for_recurring_shapes
                          : &Budget::for_new_shapes;
    const std::size_t bytes =
        each.plan->bytes() + (is_new_stage ? stages.further_bytes(compiled) : 0);
    if (bytes > left_.*part || (is_new_stage ? stages.size() : count) >= kMostPlans) return false;
    left_.*part -= bytes;
    plans.spent.*part += bytes;
    if (is_new_stage) stages.add(compiled);
    ++count;
    return true;
  };
  // Compiling costs a hundred times what planning does, so each stage's latest plan comes first. A
  // decoder's tokens would otherwise push out the stage for its prompts.
  std::vector<const Kept*> latest{&kept.front()};
  kept.remove_if([&](const Kept& each) {
    if (stages.contains(*each.plan->compiled())) return false;
    if (!try_to_keep(each, true)) return true;
    latest.push_back(&each);
    return false;
  });
  kept.remove_if([&](const Kept& each) {
    return std::ranges::count(latest, &each) == 0 && !try_to_keep(each, false);
  });
}

void PlanCache::clear() {
  const std::scoped_lock lock(mutex_);
  for (auto& [start, plans] : by_start_) {
    plans.kept.clear();
    trim(plans);
  }
}

}  // namespace tercet
