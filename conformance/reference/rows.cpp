#include "conformance/reference/rows.hpp"

#include "conformance/reference/families.hpp"

namespace tercet::conformance {

RowPositions::RowPositions(const Dims& shape, const Dims& axes) {
  Placement first_terms = Placement::dense(shape);
  Placement first_row = first_terms;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const bool is_along = axes.empty() || lists_axis(axes, axis, shape.size());
    (is_along ? first_terms : first_row).shape[axis] = 1;
  }
  first_terms.for_each([&](std::int64_t, std::int64_t position) { starts.push_back(position); });
  first_row.for_each([&](std::int64_t, std::int64_t position) { steps.push_back(position); });
}

Expected within_margins(const TensorInfo& info, const std::vector<Precise>& exact,
                        const std::vector<double>& margins) {
  Expected expected{Array(info)};
  for (std::size_t i = 0; i < exact.size(); ++i) {
    if (info.type == DataType::Double) {
      append_near(expected, exact[i], margins[i]);
    } else {
      append(expected, static_cast<double>(exact[i]), margins[i]);
    }
  }
  return expected;
}

}  // namespace tercet::conformance
