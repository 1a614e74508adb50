#include "scheduler/fusion/store_fusion.hpp"

namespace tercet {
namespace {

// Null unless the task is one launch that may be fused.
const Primitive* sole_primitive(const Task& task, const Pins& pins) {
  if (!task.nodes.empty() && pins.contains(task.nodes[0])) return nullptr;
  return task.launches.size() == 1 ? &task.launches[0].spec.primitive : nullptr;
}

// The map's expression with its input `product` as Input 0, and the others following.
Expression with_product_first(const SymbolicMap& map, int product) {
  Expression expression;
  std::vector<int> inputs;
  inputs.reserve(map.inputs.size());
  for (int i = 0; i < std::ssize(map.inputs); ++i) {
    inputs.push_back(expression.input(i == product  ? 0
                                      : i < product ? i + 1
                                                    : i,
                                      map.inputs[i].type));
  }
  expression.finish(expression.paste(map.expression, inputs));
  return expression;
}

// The task that does both, if the map's input `read` is all of the product in its own order.
std::optional<Task> joined(const Task& product, const Task& task, const SymbolicMap& map,
                           int read) {
  const SymbolicView& view = map.inputs[read];
  const SymbolicInfo& sums = product.computation.result;
  if (!view.is_contiguous() || view.type != sums.type || view.size() != sums.shape.product())
    return std::nullopt;
  Task both = product;
  SymbolicMap store{with_product_first(map, read), map.shape, map.inputs};
  store.inputs.erase(store.inputs.begin() + read);
  for (int i = 0; i < std::ssize(map.inputs); ++i) {
    if (i != read) both.inputs.push_back(task.inputs[i]);
  }
  both.computation.store = std::move(store);
  both.computation.result = task.computation.result;
  both.output = task.output;
  return both;
}

}  // namespace

void fuse_stores(Schedule& schedule, const FusionRules& rules) {
  std::vector<int> reads(schedule.storages.size());
  std::vector<Task*> product_of(schedule.storages.size());
  for (const StoredValue& output : schedule.outputs) ++reads[output.storage];
  for (Task& task : schedule.tasks) {
    for (const int input : task.inputs) ++reads[input];
    const Primitive* primitive = sole_primitive(task, rules.pins);
    if (primitive != nullptr && is_product(*primitive)) product_of[task.output] = &task;
  }

  constexpr int kAbsorbed = -1;
  for (Task& task : schedule.tasks) {
    const std::optional<SymbolicMap>& map = task.computation.map;
    if (sole_primitive(task, rules.pins) == nullptr || !map || task.computation.call) continue;
    for (int read = 0; read < std::ssize(task.inputs); ++read) {
      const int storage = task.inputs[read];
      if (product_of[storage] == nullptr || reads[storage] != 1) continue;
      std::optional<Task> both = joined(*product_of[storage], task, *map, read);
      if (!both || task.falls_back != both->falls_back) continue;
      lower_task(*both, schedule.storages, rules);
      if (!rules.allow(both->launches[0].spec, [&] { return task.falls_back; })) {
        schedule.depends_on_sizes = true;
        continue;
      }
      both->nodes.insert(both->nodes.end(), task.nodes.begin(), task.nodes.end());
      // It takes the map's place, since the map's other inputs may come after the product.
      product_of[storage]->output = kAbsorbed;
      task = *std::move(both);
      break;
    }
  }
  std::erase_if(schedule.tasks, [](const Task& task) { return task.output == kAbsorbed; });
}

}  // namespace tercet
