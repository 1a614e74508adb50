// Matrix products with one sparse factor, or of a jagged tensor's entries.
#include "api/layouts/conversion.hpp"
#include "api/layouts/grouping.hpp"
#include "api/layouts/operators.hpp"
#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "tercet/layouts.hpp"

namespace tercet::layouts {
namespace {

Tensor transposed(const Tensor& matrices) {
  return with_axis_moved(matrices, matrices.rank() - 1, matrices.rank() - 2);
}

// A product with one sparse factor. If that is on the right, both are transposed.
struct SparseProduct {
  enum Array : std::uint8_t { kDense, kBlocks, kOffsets, kPositions };

  TensorInfo sparse;
  bool is_turned;

  int rank() const { return sparse.shape.size(); }
  int row_axis() const { return rank() - (is_turned ? 1 : 2); }
  int summed_axis() const { return rank() - (is_turned ? 2 : 1); }
  Dims batch() const { return sparse.shape.slice(0, rank() - 2); }

  void check(const Tensor& factor) const {
    const Shape extents = shape_of(factor);
    const TensorInfo dense{factor.type(), extents.example()};
    const TensorInfo& a = is_turned ? dense : sparse;
    const TensorInfo& b = is_turned ? sparse : dense;
    operators::expect_type("a", a.type, kReals);
    operators::expect_same_type("b", b.type, "a", a.type);
    const auto refuse = [&](std::string_view rule) {
      reject("a is {} and b is {}; {}", a, b, rule);
    };
    const int dense_rank = dense.shape.size();
    if (rank() < 2 || sparse.layout_options.dense_rank > 0 || dense_rank == 0)
      refuse("the sparse one needs two axes or more and no dense ones, and the other at least one");
    if (extents[std::max(dense_rank - (is_turned ? 1 : 2), 0)] != sparse.shape[summed_axis()])
      refuse("a must have as many columns as b has rows");
    if (rank() > 2 && dense_rank > 2 && extents.slice(0, dense_rank - 2) != batch())
      refuse("if both have leading axes, those must be equal");
  }

  Tensor operator()(const Arrays& in) const {
    const Tensor& dense = in[kDense];
    check(dense);
    if (dense.rank() == 1) return squeeze(times(unsqueeze(dense, {1}), in), {-1});
    const Tensor factor = is_turned ? transposed(dense) : dense;
    const Tensor product =
        rank() == 2 && dense.rank() > 2 ? times_each(factor, in) : times(factor, in);
    return contiguous(is_turned ? transposed(product) : product);
  }

  // `factor` is one matrix, or has the sparse one's batch axes.
  Tensor times(const Tensor& factor, const Arrays& in) const {
    const Tensor rows =
        with_middle(contiguous(widened(factor)), 0, {-1, shape_of(in[kBlocks])[2]}, 1);
    const Tensor product =
        compute(SegmentMatMul{}, {widened(in[kBlocks]), in[kOffsets], in[kPositions], rows});
    return with_middle(as_type(product, sparse.type), 0,
                       joined(batch(), {sparse.shape[row_axis()]}), 1);
  }

  // One sparse matrix times many dense ones is one product, with their columns side by side.
  Tensor times_each(const Tensor& factors, const Arrays& in) const {
    const Tensor rows_first = with_axis_moved(factors, factors.rank() - 2, 0);
    const Tensor product = times(with_middle(rows_first, 1, {-1}), in);
    const Shape columns = shape_of(rows_first).slice(1, factors.rank());
    return with_axis_moved(with_middle(product, 1, columns), 0, factors.rank() - 2);
  }
};

Tensor multiply_arrays(AttributeReader& attributes, const Inputs& in) {
  const TensorInfo sparse{in[SparseProduct::kBlocks].type(),
                          attributes.dims("shape"),
                          static_cast<Layout>(required(attributes.integer("layout"), "layout")),
                          {.block = attributes.dims("block")}};
  return SparseProduct{sparse, attributes.flag("is_turned", false)}(in);
}

Tensor multiply_by_sparse(const Tensor& sparse, const Tensor& dense, bool is_turned) {
  const SparseProduct product{sparse.info(), is_turned};
  product.check(dense);
  const AxisSet batch = axes_between(0, sparse.rank() - 2);
  const Ordering ordering{AxisSet(batch).set(product.row_axis()),
                          AxisSet(dense.rank() > 2 ? batch : 0).set(product.summed_axis()), true};
  const Derived lines = lines_of(structure_of(sparse), ordering);
  Tensor blocks = flat_values(sparse, true);
  if (lines.order.defined()) blocks = gather(blocks, lines.order);
  if (!has_blocks(sparse.layout())) blocks = unsqueeze(blocks, {1, 2});
  static const Definition definition = definition_by<multiply_arrays>("matmul");
  return compute_composite(
      definition,
      {{"shape", as_list(sparse.shape())},
       {"layout", static_cast<int>(sparse.layout())},
       {"block", as_list(product.sparse.layout_options.block)},
       {"is_turned", is_turned ? 1 : 0}},
      {dense, is_turned ? transposed(blocks) : blocks, lines.offsets, lines.positions});
}

}  // namespace

Tensor multiply_matrices(const Tensor& a, const Tensor& b) {
  if (a.layout() == Layout::Jagged && b.layout() == Layout::Strided) {
    if (a.rank() < 3 || b.rank() > 2) {
      reject("a is {} and b is {}; only the dense axes of a can be multiplied, by one matrix",
             a.info(), b.info());
    }
    return composed_like(a, matmul(values_of(a), b));
  }
  const bool is_turned = a.layout() == Layout::Strided;
  const Tensor& sparse = is_turned ? b : a;
  const Tensor& dense = is_turned ? a : b;
  if (!is_sparse(sparse.layout()) || dense.layout() != Layout::Strided)
    reject_layout(is_sparse(sparse.layout()) ? dense.layout() : sparse.layout());
  return multiply_by_sparse(sparse, dense, is_turned);
}

}  // namespace tercet::layouts
