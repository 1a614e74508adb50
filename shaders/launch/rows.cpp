#include "shaders/launch/rows.hpp"

#include <algorithm>

#include "core/base/fail.hpp"

namespace tercet::shaders {

View leading_axes(View view, int rank) {
  view.shape = view.shape.slice(0, rank);
  view.strides = view.strides.slice(0, rank);
  return view;
}

std::string include_fours(DataType source, DataType result) {
  return fmt::format("#include \"elements/fours.shader\" source_bytes={} result_bytes={}\n",
                     size_of(source), size_of(result));
}

std::string_view number_format(DataType type) {
  switch (type) {
    case DataType::Float16: return "f16";
    case DataType::BFloat16: return "bf16";
    case DataType::Int8: return "i8";
    case DataType::Uint8: return "u8";
    default: return "f32";
  }
}

ShaderLaunch launch_in_fours(const View& result, int row_axis, std::int64_t lanes) {
  constexpr double kOperationsPerInvocation = 100;
  constexpr std::int64_t kMaxDivisor = std::int64_t{1} << 31;  // A larger box gets cut.
  const View rows = leading_axes(result, row_axis);
  const std::int64_t length = result.size() / rows.size();
  const std::int64_t fours = divide_up(length, 4);

  ShaderLaunch launch;
  launch.invocations = rows.size() * fours;
  launch.operations = kOperationsPerInvocation * static_cast<double>(launch.invocations);
  launch.bytes = static_cast<double>(byte_size(result.info()));
  launch.parameters.add("invocations", launch.invocations);
  launch.parameters.add_axes("result_rows", rows);
  launch.parameters.add("row_length", length);
  launch.parameters.add("fours", fours);
  launch.parameters.add_divisor("fours_divisor", std::min(fours, kMaxDivisor));
  launch.parameters.add("lanes", lanes);
  launch.parameters.add_divisor("lanes_divisor", std::min(lanes, kMaxDivisor));
  return launch;
}

}  // namespace tercet::shaders
