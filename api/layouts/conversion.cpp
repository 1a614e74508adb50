// to_layout() and its kin. Indices are rearranged on the host, and values on their own device.
#include "api/layouts/conversion.hpp"

#include <algorithm>

#include "api/layouts/construction.hpp"
#include "api/layouts/grouping.hpp"
#include "api/layouts/operators.hpp"
#include "api/layouts/recoding.hpp"
#include "core/base/fail.hpp"
#include "tercet/layouts.hpp"

namespace tercet {
namespace layouts {
namespace {

Tensor channels_to_strided(const Tensor& x) {
  const Tensor turned = with_axis_moved(values_of(x), x.rank(), 2);
  return contiguous(slice(regrouped(turned, 1, {-1}, x.rank() - 2), 1, 0, x.shape()[1]));
}

Tensor sparse_to_sparse(const Tensor& x, const Pattern& target, DataType index_type,
                        const std::string& key = {}) {
  const Derived derived = structure_of(x).derive("convert_indices", key, [=](const Pattern& host) {
    return recode(host, target, index_type);
  });
  Tensor elements = flat_values(x);
  if (has_blocks(target.layout)) elements = extended(elements, 0);
  if (derived.order.defined()) elements = gather(elements, derived.order);
  if (derived.offsets.defined())
    elements = as_type(reduce_segments({}, widened(elements), derived), x.type());
  return compose(derived.structure, shaped_values(derived.structure->pattern(), elements));
}

// The coordinates of the slices along the dense axes that are not all zero.
Tensor strided_to_coo(const Tensor& x, int dense_rank, DataType index_type) {
  if (is_symbolic(x)) {
    reject(
        "inside Graph::capture it is not known which elements are zero; use to_layout_of(), or "
        "convert the tensor before");
  }
  Pattern pattern = sparse_pattern(Layout::Sparse, x.shape(), dense_rank, {});
  if (x.type() == DataType::String)
    fail(ErrorCode::InvalidType, "strings have no zero, so they cannot be sparse");
  const Tensor slices = regrouped(x, 0, {-1}, dense_rank);
  Tensor is_set = not_equal(slices, 0);
  if (dense_rank > 0) is_set = max(regrouped(is_set, 1, {-1}), {1});
  is_set = is_set.to(Device());
  const std::span<const bool> marks = is_set.data<bool>();

  pattern.entries = std::count(marks.begin(), marks.end(), true);
  const HostIndices places({pattern.entries}, std::ssize(marks));
  const HostIndices indices(Tensor::empty({index_type, {pattern.rank(), pattern.entries}}));
  for (std::int64_t place = 0, entry = 0; entry < pattern.entries; ++place) {
    if (!marks[place]) continue;
    std::int64_t rest = place;
    for (int axis = pattern.rank() - 1; axis >= 0; rest /= pattern.shape[axis--])
      indices.set(axis * pattern.entries + entry, rest % pattern.shape[axis]);
    places.set(entry++, place);
  }
  pattern.indices = indices.tensor();
  return compose(std::make_shared<Structure>(std::move(pattern)),
                 gather(slices, beside(x, places.tensor())));
}

Tensor to_sparse(const Tensor& x, Layout layout, const LayoutOptions& options) {
  const LayoutOptions own = x.info().layout_options;
  const DataType index_type = chosen_index_type(options.index_type, own.index_type);
  const bool keeps_block = options.block.empty() && has_blocks(layout) && has_blocks(x.layout());
  const Dims& block = keeps_block ? own.block : options.block;
  if (x.layout() == Layout::Strided) {
    const Pattern target = sparse_pattern(layout, x.shape(), options.dense_rank, block);
    const bool fits = x.size() <= INT32_MAX;
    const Tensor coo = strided_to_coo(x, options.dense_rank, fits ? index_type : DataType::Int64);
    return layout == Layout::Sparse && fits ? coo : sparse_to_sparse(coo, target, index_type);
  }

  Dims shape = x.shape();
  const int dense_rank = x.rank() - pattern_of(x).rank();
  if (options.dense_rank != 0 && options.dense_rank != dense_rank) {
    reject("x has {} dense axes, and only a Strided tensor can be given {}", dense_rank,
           options.dense_rank);
  }
  if (x.layout() == Layout::Jagged) {
    if (structure_of(x).is_symbolic()) reject("inside Graph::capture the longest row is not known");
    shape[1] = longest_row(pattern_of(x).on_host());
  }
  const Pattern target = sparse_pattern(layout, shape, dense_rank, block);
  if (layout == x.layout() && block == own.block && index_type == own.index_type) return x;
  return sparse_to_sparse(has_blocks(layout) ? coalesce(x) : x, target, index_type);
}

Tensor to_jagged(const Tensor& x, const LayoutOptions& options) {
  if (is_sparse(x.layout()))
    reject("a sparse tensor's rows have gaps, so it cannot be Jagged; convert it to Strided first");
  const DataType own_type = x.info().layout_options.index_type;
  const DataType index_type = chosen_index_type(options.index_type, own_type);
  if (index_type == own_type) return x;
  if (x.layout() == Layout::Jagged) return jagged(values_of(x), cast(x.offsets(), index_type));
  if (x.rank() < 2) reject("x has shape {}; Jagged needs two axes or more", x.shape());
  const Tensor offsets = multiples(x.shape()[0] + 1, x.shape()[1], index_type);
  return jagged(regrouped(with_fixed_axes(x, 0, 2), 0, {-1}, x.rank() - 2), offsets.to(x.device()));
}

Tensor to_strided(const Tensor& x) {
  if (x.layout() == Layout::Mkldnn) return channels_to_strided(x);
  if (x.layout() == Layout::Jagged) return to_padded(x);
  return x.layout() == Layout::Strided ? x : sparse_to_strided(coalesce(x));
}

Tensor to_channel_blocks(const Tensor& x, Dims block) {
  if (x.layout() == Layout::Mkldnn && (block.empty() || block == pattern_of(x).block)) return x;
  if (block.empty()) block = {Internal::backend(x.device())->channel_block()};
  const Tensor plain = to_strided(x);
  const auto structure = std::make_shared<Structure>(channel_pattern(plain.shape(), block));
  return compose(structure,
                 contiguous(in_blocks_of_channels(with_fixed_axes(plain, 1, 2), block[0])));
}

Tensor convert(const Tensor& x, Layout layout, const LayoutOptions& options) {
  if (!x.defined()) reject("x is undefined");
  if (!options.block.empty() && !has_blocks(layout) && layout != Layout::Mkldnn)
    reject("block is {}, but {} has no blocks", options.block, layout);
  if (options.dense_rank != 0 && !is_sparse(layout))
    reject("dense_rank is {}, but is only for the sparse layouts", options.dense_rank);
  if (layout == Layout::Strided) return to_strided(x);
  if (layout == Layout::Mkldnn) return to_channel_blocks(x, options.block);
  const Tensor source = x.layout() == Layout::Mkldnn ? to_strided(x) : x;
  return layout == Layout::Jagged ? to_jagged(source, options) : to_sparse(source, layout, options);
}

// Places past the end of a row read the padding, which follows the values.
Tensor padded_rows(const Tensor& x, const TensorOrScalar& padding,
                   std::optional<std::int64_t> length) {
  if (x.layout() != Layout::Jagged) reject("x is {}; it must be Jagged", x.info());
  if (length.value_or(0) < 0) reject("length is {}; it must not be negative", *length);
  const auto along_longest = [](const Pattern& host) {
    return Derived{.positions = multiples(longest_row(host), 1, DataType::Int64)};
  };
  const Tensor offsets = as_type(x.offsets(), DataType::Int64);
  const Tensor steps =
      !length ? structure_of(x).derive("find_longest_row", "longest", along_longest).positions
              : beside(offsets, multiples(*length, 1, DataType::Int64));
  const Tensor places = unsqueeze(slice(offsets, 0, 0, -1), {1}) + steps;
  const Tensor is_inside = less(places, unsqueeze(slice(offsets, 0, 1, INT64_MAX), {1}));
  return gather(extended(values_of(x), 0, 1, scalar_for(values_of(x), padding)),
                where(is_inside, places, -1));
}

Tensor unpadded_rows(const Tensor& padded, const Tensor& offsets) {
  Internal::state(padded);
  if (padded.rank() < 2 || offsets.shape() != Dims{padded.shape()[0] + 1}) {
    reject(
        "padded has shape {} and offsets has shape {}; they must be [rows, length, ...] and [rows "
        "+ 1]",
        padded.shape(), offsets.shape());
  }
  if (is_symbolic(offsets)) reject("inside Graph::capture, use to_layout_of() with a jagged input");
  const Tensor last = cast(slice(offsets, 0, -1, INT64_MAX), DataType::Int64);
  const Pattern pattern{Layout::Jagged,
                        {padded.shape()[0], kRagged},
                        {},
                        offsets,
                        {},
                        last.to_vector<std::int64_t>()[0]};
  const Pattern host = pattern.on_host();
  check_pattern(host);
  if (longest_row(host) > padded.shape()[1]) {
    reject("the longest row has {} entries, but padded has shape {}", longest_row(host),
           padded.shape());
  }
  const StructurePtr structure = std::make_shared<Structure>(pattern)->to(padded.device());
  const Tensor places = coordinates_of(*structure, axes_between(0, 2), false, {});
  return compose(structure, gather_nd(with_fixed_axes(padded, 0, 1), places));
}

// The inputs are the entries and their places.
Tensor scatter_entries(AttributeReader& attributes, const Inputs& in) {
  const Dims grid = attributes.dims("grid");
  const Shape each = shape_of(in[0]).slice(1, in[0].rank());
  Tensor filled =
      scatter_nd(expand(beside(in[0], required(attributes.tensor("filling"), "filling")),
                        joined_shapes(grid, each)),
                 in[1], in[0]);
  if (!attributes.flag("in_blocks", false)) return filled;
  const Tensor interleaved = with_axis_moved(filled, grid.size(), grid.size() - 1);
  return contiguous(
      reshape(interleaved, joined_shapes(attributes.dims("shape"), each.slice(2, each.size()))));
}

Tensor expand_like_second(AttributeReader& /*attributes*/, const Inputs& in) {
  return contiguous(expand(in[0], shape_of(in[1])));
}

Tensor stored_like(const Tensor& x, const Tensor& model) {
  Internal::state(x);
  if (model.defined() && model.layout() == Layout::Strided) return x;
  static const Definition definition = definition_by<expand_like_second>("to_layout_of");
  return with_zero_padding(
      model, compute_composite(definition, {}, {elements_at(x, model), values_of(model)}));
}

}  // namespace

Tensor flat_values(const Tensor& x, bool by_entries) {
  const Pattern& pattern = pattern_of(x);
  const int merged = pattern.value_axes().size() - (by_entries ? pattern.block.size() : 0);
  if (merged == 1) return values_of(x);
  return regrouped(values_of(x), 0, {-1}, values_of(x).rank() - merged);
}

Tensor shaped_values(const Pattern& pattern, const Tensor& elements) {
  Dims axes = pattern.value_axes();
  if (axes.size() == 1) return elements;
  axes[pattern.batch().size()] = -1;
  return regrouped(elements, 0, axes, elements.rank() - 1);
}

Tensor in_blocks_of_channels(const Tensor& x, std::int64_t width) {
  const std::int64_t missing = (width - shape_of(x)[1].pinned() % width) % width;
  const Tensor whole = missing == 0 ? x : extended(x, 1, missing);
  return with_axis_moved(regrouped(whole, 1, {-1, width}, x.rank() - 2), 2, x.rank());
}

Tensor sparse_to_strided(const Tensor& x, std::int64_t rest) {
  const Pattern& pattern = pattern_of(x);
  const Tensor entries = flat_values(x, true);
  const Tensor filling = scalar_for(entries, rest);
  if (pattern.rank() == 0) return squeeze(slice(extended(entries, 0, 1, filling), 0, 0, 1), {0});
  const Tensor places =
      coordinates_of(structure_of(x), axes_between(0, pattern.rank()), true, entries);
  static const Definition definition = definition_by<scatter_entries>("to_layout");
  return compute_composite(definition,
                           {{"filling", filling},
                            {"shape", as_list(pattern.shape)},
                            {"grid", as_list(pattern.shape_in_blocks())},
                            {"in_blocks", has_blocks(x.layout()) ? 1 : 0}},
                           {entries, places});
}

}  // namespace layouts

using namespace layouts;

Tensor to_layout(const Tensor& x, Layout layout, const LayoutOptions& options) {
  return in_context([] { return "to_layout"; }, [&] { return convert(x, layout, options); });
}

Tensor to_layout_of(const Tensor& x, const Tensor& model) {
  return in_context([] { return "to_layout_of"; }, [&] { return stored_like(x, coalesce(model)); });
}

Tensor coalesce(const Tensor& x) {
  if (x.layout() != Layout::Sparse || pattern_of(x).is_coalesced) return x;
  const Pattern& pattern = pattern_of(x);
  return sparse_to_sparse(x, {Layout::Sparse, pattern.shape}, pattern.index_type(), "coalesced");
}

Tensor to_padded(const Tensor& x, const TensorOrScalar& padding,
                 std::optional<std::int64_t> length) {
  return in_context([] { return "to_padded"; }, [&] { return padded_rows(x, padding, length); });
}

Tensor from_padded(const Tensor& padded, const Tensor& offsets) {
  return in_context([] { return "from_padded"; }, [&] { return unpadded_rows(padded, offsets); });
}

}  // namespace tercet
