// The reference for top-k: a stable sort of each row.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformance/reference/families.hpp"
#include "conformance/reference/rows.hpp"

namespace tercet::conformance {
namespace {

bool is_less(Integer a, Integer b) { return a < b; }
bool is_less(double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

// The numbers of a row's terms, the most extreme first.
template <class Value>
std::vector<std::int64_t> order_of(const Array& x, Value (Array::*read)(std::int64_t) const,
                                   std::int64_t start, const RowPositions& rows, bool largest) {
  std::vector<Value> row;
  row.reserve(rows.steps.size());
  for (const std::int64_t step : rows.steps) row.push_back((x.*read)(start + step));
  std::vector<std::int64_t> order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::int64_t i, std::int64_t j) {
    return largest ? is_less(row[j], row[i]) : is_less(row[i], row[j]);
  });
  return order;
}

}  // namespace

Expected evaluate(const TopK& op, const Inputs& inputs) {
  const Array& x = inputs[0];
  Dims shape = x.shape();
  shape[from_start(op.axis, x.rank())] = op.k;
  const RowPositions rows(x.shape(), {op.axis});
  const RowPositions results(shape, {op.axis});
  Expected expected{Array(TensorInfo{DataType::Int64, shape})};
  for (std::size_t row = 0; row < rows.starts.size(); ++row) {
    const std::int64_t start = rows.starts[row];
    const std::vector<std::int64_t> order =
        kFloats.contains(x.type()) ? order_of(x, &Array::real, start, rows, op.largest)
                                   : order_of(x, &Array::integer, start, rows, op.largest);
    for (std::int64_t i = 0; i < op.k; ++i) {
      expected.values.set(results.starts[row] + results.steps[i], order[i]);
    }
  }
  return expected;
}

}  // namespace tercet::conformance
