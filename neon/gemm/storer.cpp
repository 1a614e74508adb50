#include "neon/gemm/storer.hpp"

#include <fmt/core.h>

#include <vector>

#include "core/product_type.hpp"
#include "neon/gemm/multiply.hpp"

namespace tercet::neon::gemm {
namespace {

// The map with the sums for its Input 0, which it rounds to `type` first.
FusedMap reading_sums(const FusedMap& map, DataType type) {
  Expression expression;
  std::vector<int> inputs{expression.cast(expression.input(0, sum_type(type)), type)};
  for (const View& input : map.inputs) {
    inputs.push_back(expression.input(static_cast<int>(inputs.size()), input.type));
  }
  expression.finish(expression.paste(map.expression, inputs));
  return {expression, map.shape, map.inputs};
}

}  // namespace

Storer::Storer(const KernelSpec& spec, std::int64_t columns, std::int64_t sums_pitch,
               std::int64_t tile_size, ScratchLayout& layout)
    : type_(product_type(spec)),
      output_(spec.output),
      columns_(columns),
      operand_count_(spec.inputs.size()),
      copier_(size_of(type_)) {
  const std::size_t sum_size = size_of(sum_type(type_));
  if (spec.store) {
    require_worth_fusing(tile_size, output_.size());
    const std::int64_t pitch =
        maps_sums() ? sums_pitch / static_cast<std::int64_t>(sum_size) : columns;
    map_.emplace(maps_sums() ? reading_sums(*spec.store, type_) : *spec.store,
                 Dims{output_.size() / columns, columns}, Dims{pitch, 1});
    map_name_ = spec.store->expression.name() + "_";
    map_at_ = layout.reserve(map_->plan().scratch_bytes());
  }
  if (size_of(type_) < sum_size) narrow_ = convert_function(sum_type(type_), type_);
}

std::string Storer::kernel_name(std::string_view family) const {
  return fmt::format("{}_{}{}", family, map_name_, to_string(type_));
}

Storer::Writer::Writer(const Storer& storer, const Bindings& bindings, std::byte* scratch)
    : storer_(storer) {
  const auto size = static_cast<std::int64_t>(size_of(storer.output_.type));
  output_ = {bindings.output->host_data() + storer.output_.offset * size, storer.columns_ * size,
             size};
  if (!storer.map_) return;
  // The last operand holds the place of Input 0, which each tile rebinds.
  evaluator_.emplace(storer.map_->plan(),
                     std::span(bindings.inputs).subspan(storer.operand_count_ - 1), kMaxElements,
                     scratch + storer.map_at_);
}

void Storer::Writer::store(const Source& sums, Range rows, Range columns) {
  if (storer_.maps_sums()) return apply_map(sums.data, rows, columns);
  const Target to = output_at(rows.first, columns.first);
  if (storer_.narrow_ == nullptr) {
    storer_.copier_.copy(sums, to, rows.count, columns.count);
  } else {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      storer_.narrow_(sums.address(row), to.address(row), columns.count);
    }
  }
  finish(rows, columns);
}

void Storer::Writer::finish(Range rows, Range columns) {
  apply_map(output_at(rows.first, columns.first).data, rows, columns);
}

void Storer::Writer::apply_map(const std::byte* from, Range rows, Range columns) {
  if (!storer_.map_ || !evaluator_) return;
  const Box tile{{rows.first, columns.first}, {rows.count, columns.count}};
  storer_.map_->give(*evaluator_, tile.start, from);
  storer_.map_->evaluate(*evaluator_, tile, output_at(rows.first, columns.first).data,
                         {storer_.columns_, 1});
}

}  // namespace tercet::neon::gemm
