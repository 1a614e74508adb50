// Tensors from their component arrays, and back.
#include "api/layouts/construction.hpp"

#include "api/layouts/arrays.hpp"
#include "api/layouts/structure.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "scheduler/direct.hpp"
#include "tercet/layouts.hpp"

namespace tercet {
namespace layouts {
namespace {

void expect_array(std::string_view name, const Tensor& array, int least_rank) {
  if (!array.defined()) reject("{} is undefined", name);
  if (array.layout() != Layout::Strided) reject("{} is {}; it must be Strided", name, array.info());
  if (array.rank() < least_rank)
    reject("{} has shape {}; it needs rank {} or more", name, array.shape(), least_rank);
}

void expect_beside(std::string_view name, const Tensor& array, const Tensor& values) {
  if (!array.defined()) return;
  if (is_symbolic(array)) {
    reject(
        "{} cannot be checked inside Graph::capture; make the tensor an input, and use its "
        "with_values()",
        name);
  }
  if (is_symbolic(values) || values.type() == DataType::String) return;
  if (!share_memory(*Internal::state(array).backend, *Internal::state(values).backend)) {
    reject("{} is on {}, but values is on {}; move it with to()", name, array.device().info().name,
           values.device().info().name);
  }
}

Tensor checked(Pattern pattern, const Tensor& values) {
  expect_beside("offsets", pattern.offsets, values);
  expect_beside("indices", pattern.indices, values);
  pattern.is_coalesced = check_pattern(pattern.on_host());
  const int leading = pattern.value_axes().size();
  return compose(std::make_shared<Structure>(std::move(pattern)),
                 with_fixed_axes(values, 0, leading));
}

Tensor checked(Pattern pattern, const Tensor& values, const Dims& shape) {
  const Dims wanted = joined(pattern.value_axes(), shape.slice(pattern.rank(), shape.size()));
  if (values.shape() != wanted) {
    reject("values has shape {}, but for these indices and shape {} it must be {}", values.shape(),
           shape, wanted);
  }
  return checked(std::move(pattern), values);
}

void expect_zero_padding(const Tensor& values, std::int64_t channels) {
  const std::int64_t used = channels % values.shape().back();
  if (used == 0 || values.size() == 0 || is_symbolic(values)) return;
  const Tensor padding = slice(slice(values, 1, -1, INT64_MAX), -1, used, INT64_MAX);
  const Tensor is_set = reshape(cast(padding, DataType::Bool), {-1, padding.shape().back()});
  const std::vector<bool> lanes = max(is_set, {0}).to_vector<bool>();
  if (const auto lane = std::ranges::find(lanes, true); lane != lanes.end()) {
    reject("lane {} of the last block is past the {} channels, so it must be zero",
           used + (lane - lanes.begin()), channels);
  }
}

Tensor check_leading_axes(AttributeReader& attributes, const Inputs& in) {
  const auto leading = static_cast<int>(required(attributes.integer("leading"), "leading"));
  const Shape wanted = shape_of(in[1]).slice(0, leading);
  if (shape_of(in[0]).slice(0, leading) != wanted)
    reject("values has shape {}; it must start with {}", in[0].shape(), wanted);
  return in[0];
}

Tensor with_other_values(const Tensor& x, const Tensor& values) {
  composed_like(x, values);  // Checks the ranks.
  if (x.layout() == Layout::Mkldnn) {
    expect_zero_padding(values, x.shape()[1]);
    return composed_like(
        x, with_fixed_axes(with_fixed_axes(values, 1, 2), values.rank() - 1, values.rank()));
  }
  static const Definition definition = definition_by<check_leading_axes>("with_values");
  return composed_like(
      x, compute_composite(definition, {{"leading", pattern_of(x).value_axes().size()}},
                           {values, x.values()}));
}

}  // namespace

Pattern sparse_pattern(Layout layout, const Dims& shape, int dense_rank, const Dims& block) {
  if (!is_sparse(layout)) reject("{} is not a sparse layout", layout);
  check_sparse_shape(shape);
  const int least = is_compressed(layout) ? 2 : 0;
  if (dense_rank < 0 || shape.size() - dense_rank < least) {
    reject("shape {} has no room for {} dense axes after the {} that {} needs", shape, dense_rank,
           least, layout);
  }
  const Dims sparse = shape.slice(0, shape.size() - dense_rank);
  if (!has_blocks(layout)) {
    if (!block.empty()) reject("block is {}, but {} has no blocks", block, layout);
    return {layout, sparse};
  }
  if (block.size() != 2 || block[0] < 1 || block[1] < 1)
    reject("block is {}; {} needs its rows and columns, each 1 or more", block, layout);
  const Dims matrix = sparse.slice(sparse.size() - 2, sparse.size());
  if (matrix[0] % block[0] != 0 || matrix[1] % block[1] != 0)
    reject("blocks of {} do not divide matrices of {}", block, matrix);
  check_info(TensorInfo{DataType::Bool, block});
  return {layout, sparse, block};
}

Pattern channel_pattern(const Dims& shape, const Dims& block) {
  if (shape.size() < 2 || shape.size() == kMaxRank)
    reject("shape {} is not [N, C, ...] with fewer than {} axes, as Mkldnn needs", shape, kMaxRank);
  check_info(TensorInfo{DataType::Bool, shape});
  if (block != Dims{4} && block != Dims{8} && block != Dims{16})
    reject("block is {}; for Mkldnn it must be [4], [8] or [16]", block);
  return {Layout::Mkldnn, {shape[1]}, block};
}

DataType chosen_index_type(DataType given, DataType otherwise) {
  if (given == DataType::Undefined) return otherwise == given ? DataType::Int64 : otherwise;
  if (kIndexTypes.contains(given)) return given;
  fail(ErrorCode::InvalidType, "the index type is {}; it must be int32 or int64", given);
}

}  // namespace layouts

using namespace layouts;

Tensor sparse_coo(const Tensor& indices, const Tensor& values, const Dims& shape) {
  return in_context(
      [] { return "sparse_coo"; },
      [&] {
        expect_array("indices", indices, 0);
        expect_array("values", values, 1);
        if (indices.rank() != 2 || indices.shape()[0] > shape.size()) {
          reject(
              "indices has shape {}; it must be [sparse axes, entries], for at most the axes of {}",
              indices.shape(), shape);
        }
        const int dense_rank = shape.size() - static_cast<int>(indices.shape()[0]);
        Pattern pattern = sparse_pattern(Layout::Sparse, shape, dense_rank, {});
        pattern.indices = indices;
        pattern.entries = indices.shape()[1];
        return checked(std::move(pattern), values, shape);
      });
}

Tensor sparse_compressed(Layout layout, const Tensor& offsets, const Tensor& indices,
                         const Tensor& values, const Dims& shape) {
  return in_context(
      [] { return "sparse_compressed"; },
      [&] {
        if (!is_compressed(layout)) reject("{} is not a compressed layout", layout);
        expect_array("offsets", offsets, 1);
        expect_array("indices", indices, 1);
        const int leading = indices.rank();
        expect_array("values", values, leading + (has_blocks(layout) ? 2 : 0));
        if (shape.size() <= leading)
          reject("indices has shape {}, so shape {} has too few axes", indices.shape(), shape);
        const Dims block = has_blocks(layout) ? values.shape().slice(leading, leading + 2) : Dims();
        Pattern pattern = sparse_pattern(layout, shape, shape.size() - leading - 1, block);
        pattern.offsets = offsets;
        pattern.indices = indices;
        pattern.entries = indices.shape().back();
        return checked(std::move(pattern), values, shape);
      });
}

Tensor jagged(const Tensor& values, const Tensor& offsets) {
  return in_context([] { return "jagged"; },
                    [&] {
                      expect_array("values", values, 1);
                      expect_array("offsets", offsets, 1);
                      const std::int64_t rows = std::max<std::int64_t>(offsets.size() - 1, 0);
                      return checked(
                          {Layout::Jagged, {rows, kRagged}, {}, offsets, {}, values.shape()[0]},
                          values);
                    });
}

Tensor channel_blocked(const Tensor& values, std::int64_t channels) {
  return in_context(
      [] { return "channel_blocked"; },
      [&] {
        expect_array("values", values, 3);
        const Pattern pattern = channel_pattern({1, channels}, {values.shape().back()});
        return with_other_values(compose(std::make_shared<Structure>(pattern), values), values);
      });
}

Tensor Tensor::values() const {
  structure_of(*this).expect_order_as_given();
  return values_of(*this);
}

Tensor Tensor::indices() const {
  if (!pattern_of(*this).indices.defined()) reject("layout {} has no indices", layout());
  structure_of(*this).expect_order_as_given();
  return structure_of(*this).arrays().positions;
}

Tensor Tensor::offsets() const {
  if (!pattern_of(*this).offsets.defined()) reject("layout {} has no offsets", layout());
  return structure_of(*this).arrays().offsets;
}

Tensor Tensor::with_values(const Tensor& values) const {
  return in_context([] { return "with_values"; }, [&] { return with_other_values(*this, values); });
}

}  // namespace tercet
