#include "scheduler/fusion/store_fusion.hpp"

namespace tercet {
namespace {

// Null unless the task is one launch that may be fused.
const Primitive* sole_primitive(const Task& task, const Pins& pins) {
  if (!task.nodes.empty() && pins.contains(task.nodes[0])) return nullptr;
  return task.launches.size() == 1 ? &task.launches[0].spec.primitive : nullptr;
}

bool is_block_quantized(const Task& task) {
  return std::holds_alternative<BlockQuantizedMatMulPrimitive>(task.launches[0].spec.primitive);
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
  if (is_block_quantized(product) && task.computation.result.type != DataType::Float)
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

constexpr int kAbsorbed = -1;

// Of each storage.
std::vector<int> reads_in(const Schedule& schedule) {
  std::vector<int> reads(schedule.storages.size());
  for (const StoredValue& output : schedule.outputs) ++reads[output.storage];
  for (const Task& task : schedule.tasks) {
    for (const int input : task.inputs) ++reads[input];
  }
  return reads;
}

// Whether its last operand is all of the map's result in its own order, and so the end of its own.
bool ends_with(const Computation& concat, const Computation& map) {
  const SymbolicView& last = concat.call.value().operands.back();
  return concat.call.value().operands.size() > 1 && last.is_contiguous() &&
         is_same(last.size(), map.result.shape.product());
}

}  // namespace

void fuse_appends(Schedule& schedule, const FusionRules& rules) {
  const std::vector<int> reads = reads_in(schedule);
  std::vector<Task*> map_of(reads.size());
  for (Task& task : schedule.tasks) {
    Computation& computation = task.computation;
    if (!computation.call) {
      if (sole_primitive(task, rules.pins) != nullptr && reads[task.output] == 1)
        map_of[task.output] = &task;
      continue;
    }
    Task* const map = map_of[task.inputs.empty() ? task.output : task.inputs.back()];
    if (map == nullptr || computation.call->op.example() != Operator(Concat{0}) ||
        !rules.pins.empty() || task.falls_back || map->falls_back ||
        !ends_with(computation, map->computation))
      continue;
    computation.tail = map->computation.map;
    task.inputs.pop_back();
    task.inputs.insert(task.inputs.end(), map->inputs.begin(), map->inputs.end());
    task.nodes.insert(task.nodes.begin(), map->nodes.begin(), map->nodes.end());
    lower_task(task, schedule.storages, rules);
    map->output = kAbsorbed;
  }
  std::erase_if(schedule.tasks, [](const Task& task) { return task.output == kAbsorbed; });
}

void fuse_stores(Schedule& schedule, const FusionRules& rules) {
  const std::vector<int> reads = reads_in(schedule);
  std::vector<Task*> product_of(reads.size());
  for (Task& task : schedule.tasks) {
    const Primitive* primitive = sole_primitive(task, rules.pins);
    if (primitive != nullptr && (is_product(*primitive) || is_block_quantized(task)))
      product_of[task.output] = &task;
  }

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
