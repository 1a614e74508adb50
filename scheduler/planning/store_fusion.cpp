#include "scheduler/planning/store_fusion.hpp"

namespace tercet {
namespace {

// Null unless the task is one launch that may be fused.
const Primitive* sole_primitive(const Task& task, const Pins& pins) {
  if (!task.nodes.empty() && pins.contains(task.nodes[0])) return nullptr;
  return task.launches.size() == 1 ? &task.launches[0].spec.primitive : nullptr;
}

// The map's expression with its input `product` as Input 0, and the others following.
Expression with_product_first(const KernelSpec& map, int product) {
  Expression expression;
  std::vector<int> inputs;
  inputs.reserve(map.inputs.size());
  for (int i = 0; i < std::ssize(map.inputs); ++i) {
    inputs.push_back(expression.input(i == product  ? 0
                                      : i < product ? i + 1
                                                    : i,
                                      map.inputs[i].type));
  }
  expression.finish(expression.paste(std::get<MapPrimitive>(map.primitive).expression, inputs));
  return expression;
}

// The task that does both, if the map's input `read` is all of the product in its own order.
std::optional<Task> joined(const Task& product, const Task& map, int read,
                           std::span<const Storage> storages) {
  const auto& [spec, sources] = map.launches[0];
  const View& view = spec.inputs[read];
  if (!view.is_contiguous() || view.type != product.output_info.type ||
      view.size() != product.output_info.shape.product()) {
    return std::nullopt;
  }
  Task both = product;
  Launch& launch = both.launches[0];
  FusedMap store{with_product_first(spec, read), spec.output.shape, {}};
  for (int i = 0; i < std::ssize(spec.inputs); ++i) {
    if (i == read) continue;
    store.inputs.push_back(spec.inputs[i]);
    launch.sources.push_back(static_cast<int>(both.inputs.size()));
    both.inputs.push_back(map.inputs[sources[i]]);
    launch.spec.constants.push_back(storages[both.inputs.back()].constant);
  }
  launch.spec.store = std::move(store);
  launch.spec.output.type = spec.output.type;
  both.output = map.output;
  both.output_info = map.output_info;
  both.nodes.insert(both.nodes.end(), map.nodes.begin(), map.nodes.end());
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
    if (std::get_if<MapPrimitive>(sole_primitive(task, rules.pins)) == nullptr) continue;
    for (int read = 0; read < std::ssize(task.launches[0].sources); ++read) {
      const int storage = task.inputs[task.launches[0].sources[read]];
      if (product_of[storage] == nullptr || reads[storage] != 1) continue;
      std::optional<Task> both = joined(*product_of[storage], task, read, schedule.storages);
      if (!both || task.falls_back != both->falls_back ||
          !rules.allow(both->launches[0].spec, [&] { return task.falls_back; }))
        continue;
      // It takes the map's place, since the map's other inputs may come after the product.
      product_of[storage]->output = kAbsorbed;
      task = *std::move(both);
      break;
    }
  }
  std::erase_if(schedule.tasks, [](const Task& task) { return task.output == kAbsorbed; });
}

}  // namespace tercet
