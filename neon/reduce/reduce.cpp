// The reduction kernels. Threads share out the outputs; or, if those are few, the chunks of terms.
#include <algorithm>
#include <array>
#include <memory>
#include <string_view>

#include "neon/families.hpp"
#include "neon/reduce/tile_reducer.hpp"

namespace tercet::neon {
namespace {

// Some ten microseconds of reading.
constexpr std::int64_t kGrainBytes = 1 << 18;
constexpr std::int64_t kLongReduction = 1 << 16;
constexpr std::int64_t kFewWindows = 8;

// The fewest outputs that a thread can take without wasting most of each cache line or page.
std::int64_t narrowest_window(const ReducePlan& plan) {
  constexpr std::int64_t kNarrowestColumnBytes = 256;
  if (plan.kept.shape.empty()) return 1;
  const std::int64_t neighbours = plan.by_columns  ? kNarrowestColumnBytes / plan.element_size
                                  : plan.is_staged ? plan.kept.tile.back()
                                                   : 1;
  return std::min(neighbours, plan.kept.shape.back()) * plan.output_strides.back();
}

std::string name_of(const ReducePlan& plan, DataType type) {
  std::string name(tercet::name_of(plan.primitive.reduction));
  return name.append("_").append(to_string(type));
}

// Calls `visit(outputs, position)` for tiles that cover `window`. `position` counts the outputs in
// the tiles before.
template <class Visit>
void for_each_output_tile(const ReducePlan& plan, Window window, const Visit& visit) {
  for (std::int64_t position = 0; position < window.size();) {
    const Box box = leading_box(plan.output.shape, {window.begin + position, window.end});
    for_each_tile(plan.in_kept_order(box), plan.kept.tile, [&](const Box& outputs) {
      visit(outputs, position);
      position += outputs.extents.product();
    });
  }
}

// Where the workspace holds the results of a chunk, from the output at `position` on.
Partials in_workspace(const ReducePlan& plan, const Bindings& bindings, std::int64_t chunk,
                      std::int64_t position) {
  const std::int64_t outputs = plan.output.size();
  Partials partials = partials_at(
      plan, outputs, bindings.workspace->host_data() + chunk * partials_bytes(plan, outputs));
  partials.values += position * plan.accumulator_size;
  if (plan.gives_indices()) partials.indices += position;
  return partials;
}

// An item is an output.
void reduce_outputs(const ReducePlan& plan, const Bindings& bindings, Window window,
                    std::byte* scratch) {
  TileReducer reducer(plan, bindings, scratch);
  for_each_output_tile(plan, window,
                       [&](const Box& outputs, std::int64_t) { reducer.reduce(outputs); });
}

// An item is a chunk of every output's terms.
void reduce_chunks(const ReducePlan& plan, const Bindings& bindings, Window window,
                   std::byte* scratch) {
  TileReducer reducer(plan, bindings, scratch);
  for (std::int64_t chunk = window.begin; chunk < window.end; ++chunk) {
    for_each_output_tile(
        plan, {0, plan.output.size()}, [&](const Box& outputs, std::int64_t position) {
          copy_partials(plan, reducer.reduce_chunk(outputs, chunk),
                        in_workspace(plan, bindings, chunk, position), outputs.extents.product());
        });
  }
}

// Has one item.
void merge_chunks(const ReducePlan& plan, const Bindings& bindings, Window /*window*/,
                  std::byte* scratch) {
  TileReducer reducer(plan, bindings, scratch);
  for_each_output_tile(plan, {0, plan.output.size()},
                       [&](const Box& outputs, std::int64_t position) {
                         for (std::int64_t chunk = 0; chunk < plan.chunk_count; ++chunk) {
                           reducer.add_to_total(in_workspace(plan, bindings, chunk, position),
                                                outputs.extents.product(), chunk == 0);
                         }
                         reducer.write_total(outputs);
                       });
}

class ReduceKernel final : public DeviceKernel {
 public:
  using Pass = void (*)(const ReducePlan&, const Bindings&, Window, std::byte* scratch);

  ReduceKernel(std::string name, std::int64_t items, std::int64_t grain, Pass pass,
               const ReducePlan& plan)
      : DeviceKernel({.name = std::move(name),
                      .items = items,
                      .grain = std::max<std::int64_t>(grain, 1),
                      .scratch_bytes = TileReducer::scratch_bytes(plan),
                      .is_parallelisable = pass != &merge_chunks}),
        pass_(pass),
        plan_(plan) {}

  void run(const Bindings& bindings, Window window, std::span<std::byte> scratch) const override {
    pass_(plan_, bindings, window, scratch.data());
  }

 private:
  Pass pass_;
  ReducePlan plan_;
};

}  // namespace

Routine prepare(const ReducePrimitive& reduce, const KernelSpec& spec) {
  const ReducePlan plan(reduce, spec);
  Routine routine;
  const auto add_kernel = [&](std::string_view suffix, std::int64_t items, std::int64_t grain,
                              ReduceKernel::Pass pass) {
    std::string name = spec.load ? spec.load->expression.name() + "_" : "";
    name.append(name_of(plan, spec.inputs[0].type)).append(suffix);
    routine.kernels.push_back(
        std::make_unique<ReduceKernel>(std::move(name), items, grain, pass, plan));
  };

  const std::int64_t outputs = plan.output.size();
  const std::int64_t terms = plan.reduced.shape.product();
  const std::int64_t cost = plan.load ? 1 + plan.load->plan().program.cost / 2 : 1;
  const std::int64_t grain_terms = kGrainBytes / plan.element_size / cost;
  if (terms > kLongReduction && outputs < kFewWindows * narrowest_window(plan)) {
    add_kernel("", plan.chunk_count, grain_terms / (outputs * plan.chunk.product()),
               &reduce_chunks);
    add_kernel("_merge", 1, 1, &merge_chunks);
    routine.workspace_bytes = plan.chunk_count * partials_bytes(plan, outputs);
  } else {
    add_kernel("", outputs, std::max(grain_terms / terms, narrowest_window(plan)), &reduce_outputs);
  }
  return routine;
}

}  // namespace tercet::neon
