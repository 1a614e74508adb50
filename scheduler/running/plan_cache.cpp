#include "scheduler/running/plan_cache.hpp"

#include <algorithm>
#include <unordered_set>

#include "scheduler/direct.hpp"
#include "scheduler/running/ports.hpp"

namespace tercet {
namespace {

std::size_t hash_of_shapes(const Plan& plan) {
  std::size_t hash = 0;
  for (const View& view : plan.input_views()) {
    for (const std::int64_t extent : view.shape) hash = hash * 1'000'003 + extent;
  }
  return hash;
}

}  // namespace

bool PlanCache::suits(const PlannedStage& planned, const RunValues& values) const {
  const auto fits = [&](int value, const View& view) {
    const Tensor& input = values[value];
    return input.defined() && planned_view(input, *targets_.device) == view;
  };
  const auto is_unchanged = [&](const std::pair<int, Tensor>& known) {
    return values.is_known(known.first) && same_contents(values[known.first], known.second);
  };
  return std::ranges::equal(planned.stage.inputs, planned.plan.input_views(), fits) &&
         std::ranges::all_of(planned.stage.known, is_unchanged) &&
         std::ranges::none_of(planned.stage.absent,
                              [&](int value) { return values[value].defined(); });
}

PlannedStagePtr PlanCache::find(Position start, const RunValues& values) {
  std::unique_lock lock(mutex_);
  std::list<Kept>& kept = by_start_[start].kept;
  const auto use = [&](const PlannedStagePtr& planned) {
    const auto place = std::ranges::find(kept, planned, &Kept::planned);
    if (place != kept.end() && place != kept.begin()) {
      place->recurs = true;
      kept.splice(kept.begin(), kept, place);
    }
    return planned;
  };
  std::vector<PlannedStagePtr> candidates;
  for (const auto& [planned, recurs] : kept) {
    if (!suits(*planned, values)) continue;
    if (planned->unfolded.reads.empty()) return use(planned);
    candidates.push_back(planned);
  }
  lock.unlock();  // Reading values may wait for a GPU.
  for (const PlannedStagePtr& planned : candidates) {
    const Program& program = planned->unfolded;
    std::vector<Tensor> inputs;
    values.gather(planned->stage.inputs, inputs);
    if (!reads_hold(program.entries, program.reads, inputs, targets_.cpu)) continue;
    lock.lock();
    return use(planned);
  }
  return nullptr;
}

void PlanCache::add(Position start, PlannedStagePtr planned) {
  const std::scoped_lock lock(mutex_);
  Plans& plans = by_start_[start];
  auto& [kept, recent_shapes, spent] = plans;
  const std::size_t shapes = hash_of_shapes(planned->plan);
  kept.push_front({std::move(planned), std::ranges::count(recent_shapes, shapes) > 0});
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
  if (kept.size() > kMostPlans) kept.pop_back();

  std::unordered_set<const Buffer*> counted;
  const auto count = [&](const PlannedStage& planned) {
    for (const BufferPtr& buffer : planned.derived) counted.insert(buffer.get());
  };
  const auto further_bytes = [&](const PlannedStage& planned) {
    std::size_t bytes = planned.plan.bytes_of_steps();
    for (const BufferPtr& buffer : planned.derived)
      bytes += counted.contains(buffer.get()) ? 0 : buffer->size();
    return bytes;
  };
  count(*kept.front().planned);
  for (auto next = std::next(kept.begin()); next != kept.end();) {
    const auto part = next->recurs ? &Budget::for_recurring_shapes : &Budget::for_new_shapes;
    const std::size_t bytes = further_bytes(*next->planned);
    if (bytes > left_.*part) {
      next = kept.erase(next);
      continue;
    }
    left_.*part -= bytes;
    spent.*part += bytes;
    count(*next++->planned);
  }
}

void PlanCache::clear() {
  const std::scoped_lock lock(mutex_);
  for (auto& [start, plans] : by_start_) {
    plans.kept.clear();
    trim(plans);
  }
}

}  // namespace tercet
