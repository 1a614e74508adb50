#include "neon/reduce/tile_reducer.hpp"

#include <algorithm>
#include <cstring>

#include "neon/scratch.hpp"
#include "neon/strided_copy.hpp"

namespace tercet::neon {
namespace {

// Reducer::columns takes a whole strip, so a narrower tile is padded.
std::int64_t padded_outputs(const ReducePlan& plan, std::int64_t outputs) {
  const bool is_narrow = plan.by_columns && outputs * plan.accumulator_size < kColumnStripBytes;
  return is_narrow ? kColumnStripBytes / plan.accumulator_size : outputs;
}

std::int64_t widest_tile(const ReducePlan& plan) {
  return padded_outputs(plan, plan.kept.tile.product());
}

std::int64_t staging_bytes(const ReducePlan& plan) {
  if (!plan.is_staged && !plan.by_columns) return 0;
  const std::int64_t outputs = plan.is_staged ? widest_tile(plan) : padded_outputs(plan, 1);
  return outputs * plan.reduced.tile.product() * plan.element_size;
}

Dims scaled(Dims strides, std::int64_t factor) {
  for (std::int64_t& stride : strides) stride *= factor;
  return strides;
}

template <class Part>
void divide_sums(std::byte* sums, std::int64_t bytes, std::int64_t terms) {
  for (Part& sum : std::span(reinterpret_cast<Part*>(sums), bytes / sizeof(Part))) {
    sum /= static_cast<Part>(terms);
  }
}

}  // namespace

std::int64_t partials_bytes(const ReducePlan& plan, std::int64_t outputs) {
  const std::int64_t index_size = plan.gives_indices() ? sizeof(std::int64_t) : 0;
  return aligned_size(outputs * plan.accumulator_size) + aligned_size(outputs * index_size);
}

Partials partials_at(const ReducePlan& plan, std::int64_t outputs, std::byte* memory) {
  std::byte* const indices = memory + aligned_size(outputs * plan.accumulator_size);
  return {memory, reinterpret_cast<std::int64_t*>(indices)};
}

void copy_partials(const ReducePlan& plan, Partials from, Partials to, std::int64_t count) {
  std::copy_n(from.values, count * plan.accumulator_size, to.values);
  if (plan.gives_indices()) std::copy_n(from.indices, count, to.indices);
}

std::size_t TileReducer::scratch_bytes(const ReducePlan& plan) {
  const std::size_t map_bytes = plan.load ? plan.load->plan().scratch_bytes() : 0;
  return 3 * partials_bytes(plan, widest_tile(plan)) + aligned_size(staging_bytes(plan)) +
         map_bytes;
}

TileReducer::TileReducer(const ReducePlan& plan, const Bindings& bindings, std::byte* scratch)
    : plan_(plan), output_(bindings.output->host_data() + plan.output.offset * plan.output_size) {
  const std::int64_t outputs = widest_tile(plan);
  for (Partials* partials : {&tile_, &chunk_, &total_}) {
    *partials = partials_at(plan, outputs, scratch);
    scratch += partials_bytes(plan, outputs);
  }
  staging_ = scratch;
  if (plan.load) {
    evaluator_.emplace(plan.load->plan(), bindings.inputs, kMaxElements,
                       scratch + aligned_size(staging_bytes(plan)));
  } else {
    input_ = bindings.inputs[0]->host_data() + plan.input_offset * plan.element_size;
  }
}

Partials TileReducer::reduce_chunk(const Box& outputs, std::int64_t chunk) {
  bool is_first = true;
  for_each_tile(plan_.chunk_at(chunk), plan_.reduced.tile, [&](const Box& terms) {
    reduce_tile(outputs, terms, is_first ? chunk_ : tile_);
    if (!is_first) merge(chunk_, tile_, outputs.extents.product());
    is_first = false;
  });
  return chunk_;
}

void TileReducer::reduce(const Box& outputs) {
  if (plan_.chunk_count == 1) {
    write(outputs, reduce_chunk(outputs, 0));
    return;
  }
  for (std::int64_t chunk = 0; chunk < plan_.chunk_count; ++chunk) {
    add_to_total(reduce_chunk(outputs, chunk), outputs.extents.product(), chunk == 0);
  }
  write_total(outputs);
}

void TileReducer::add_to_total(Partials next, std::int64_t count, bool is_first) {
  if (is_first) {
    copy_partials(plan_, next, total_, count);
  } else {
    merge(total_, next, count);
  }
}

void TileReducer::merge(Partials into, Partials next, std::int64_t count) const {
  plan_.reducer.merge(into, next, count, plan_.primitive.select_last_index);
}

void TileReducer::reduce_tile(const Box& outputs, const Box& box, Partials to) {
  const std::int64_t offset =
      offset_of(outputs.start, plan_.kept.strides) + offset_of(box.start, plan_.reduced.strides);
  const Dims& row_strides = plan_.by_columns ? plan_.reduced.strides : plan_.kept.strides;
  const std::int64_t count = outputs.extents.product();
  Terms terms{.data = plan_.load ? nullptr : input_ + offset * plan_.element_size,
              .stride = row_strides.empty() ? 0 : row_strides.back(),
              .outputs = padded_outputs(plan_, count),
              .length = box.extents.product(),
              .first_index = box.start.back(),
              .select_last_index = plan_.primitive.select_last_index};
  if (terms.outputs != count) {
    std::memset(staging_, 0, terms.outputs * terms.length * plan_.element_size);
  }
  if (plan_.is_staged || terms.outputs != count) stage(outputs, box, terms);
  (plan_.by_columns ? plan_.reducer.columns : plan_.reducer.rows)(terms, to);
}

void TileReducer::stage(const Box& outputs, const Box& box, Terms& terms) {
  terms.stride = plan_.by_columns ? terms.outputs : terms.length;
  const Dims strides =
      joined(scaled(dense_strides(outputs.extents), plan_.by_columns ? 1 : terms.stride),
             scaled(dense_strides(box.extents), plan_.by_columns ? terms.stride : 1));
  const Dims extents = joined(outputs.extents, box.extents);
  if (plan_.load && evaluator_) {
    const Dims& order = plan_.load_order;
    plan_.load->evaluate(
        *evaluator_, {in_order(joined(outputs.start, box.start), order), in_order(extents, order)},
        staging_, in_order(strides, order));
  } else {
    copy_strided(static_cast<const std::byte*>(terms.data),
                 joined(plan_.kept.strides, plan_.reduced.strides), staging_, strides, extents,
                 plan_.element_size);
  }
  terms.data = staging_;
}

void TileReducer::write(const Box& outputs, Partials results) {
  const std::int64_t count = outputs.extents.product();
  if (plan_.primitive.reduction == Reduction::Mean) {
    const bool has_doubles = real_type_of(plan_.reducer.accumulator) == DataType::Double;
    (has_doubles ? divide_sums<double> : divide_sums<float>)(results.values,
                                                             count * plan_.accumulator_size,
                                                             plan_.reduced.shape.product());
  }
  const void* const from =
      plan_.gives_indices() ? static_cast<void*>(results.indices) : results.values;
  std::byte* const to =
      output_ + offset_of(outputs.start, plan_.output_strides) * plan_.output_size;
  if (plan_.output_strides == plan_.output.strides) {
    plan_.to_output(from, to, count);
    return;
  }
  // The tile's results are free by now, and no output element is wider than they are.
  std::byte* const converted =
      plan_.gives_indices() ? reinterpret_cast<std::byte*>(tile_.indices) : tile_.values;
  plan_.to_output(from, converted, count);
  copy_strided(converted, dense_strides(outputs.extents), to, plan_.output_strides, outputs.extents,
               plan_.output_size);
}

}  // namespace tercet::neon
