#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {

void expect_input_count(Infos inputs, std::size_t least, std::size_t most) {
  if (inputs.size() >= least && inputs.size() <= most) return;
  if (least == most) reject("the number of inputs is {}; it must be {}", inputs.size(), least);
  reject("the number of inputs is {}; it must be {} to {}", inputs.size(), least, most);
}

void expect_type(std::string_view name, DataType type, TypeSet types) {
  if (types.contains(type)) return;
  if (kNarrowTypes.contains(type)) reject_arithmetic(name, type);
  if (kComplex.contains(type) && types == kOrdered) {
    fail(ErrorCode::InvalidType,
         "{} has type {}, and complex numbers have no order; take abs() first", name, type);
  }
  fail(ErrorCode::InvalidType, "{} has type {}; it must be {}", name, type, to_string(types));
}

void expect_same_type(std::string_view name, DataType type, std::string_view model_name,
                      DataType model) {
  if (type != model) {
    fail(ErrorCode::InvalidType, "{} has type {}, but {} has type {}; cast one of them", name, type,
         model_name, model);
  }
}

int resolve_axis(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) reject("axis {} is out of range for rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::bitset<kMaxRank> resolve_axes(const Dims& axes, int rank) {
  std::bitset<kMaxRank> named;
  for (const std::int64_t axis : axes) {
    const int resolved = resolve_axis(axis, rank);
    if (named[resolved]) reject("axes {} name axis {} twice", axes, resolved);
    named.set(resolved);
  }
  return named;
}

}  // namespace tercet::operators
