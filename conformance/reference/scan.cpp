// The reference for running totals. Each is judged as a sum of the terms that it has.
#include <algorithm>
#include <cmath>

#include "conformance/reference/families.hpp"
#include "conformance/reference/rows.hpp"

namespace tercet::conformance {
namespace {

Expected scan_integers(const Array& x, const RowPositions& rows, bool exclusive) {
  Expected expected{Array(x.info())};
  for (const std::int64_t start : rows.starts) {
    Integer total = 0;
    for (const std::int64_t step : rows.steps) {
      const Integer next = total + x.integer(start + step);
      expected.values.set(start + step, from_integer(x.type(), exclusive ? total : next));
      total = next;
    }
  }
  return expected;
}

Expected scan_floats(const Array& x, const RowPositions& rows, bool exclusive) {
  std::vector<Precise> exact(x.size());
  std::vector<double> margins(x.size());
  for (const std::int64_t start : rows.starts) {
    Precise total = 0;
    double magnitude = 0;
    std::int64_t terms = 0;
    for (const std::int64_t step : rows.steps) {
      const auto record = [&] {
        exact[start + step] = total;
        margins[start + step] = margin_of(x.type(), terms, magnitude);
      };
      if (exclusive) record();
      total += x.real(start + step);
      magnitude += std::abs(x.real(start + step));
      ++terms;
      if (!exclusive) record();
    }
  }
  return within_margins(x.info(), exact, margins);
}

}  // namespace

Expected evaluate(const CumulativeSum& op, const Inputs& inputs) {
  const Array& x = inputs[0];
  RowPositions rows(x.shape(), {op.axis});
  if (op.reverse) std::reverse(rows.steps.begin(), rows.steps.end());
  return kFloats.contains(x.type()) ? scan_floats(x, rows, op.exclusive)
                                    : scan_integers(x, rows, op.exclusive);
}

}  // namespace tercet::conformance
