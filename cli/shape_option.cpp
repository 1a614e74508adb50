#include "cli/shape_option.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/fail.hpp"

namespace tercet::cli {
namespace {

ShapeRange parse_shape(const std::string& argument, const Graph& graph) {
  const auto refuse = [&] {
    reject("--shape {} must be like NAME=1x3x224x224 or NAME=1x4..64", quote(argument));
  };
  const std::size_t equals = argument.rfind('=');
  if (equals == std::string::npos && graph.inputs().size() != 1) refuse();
  std::string_view rest = std::string_view(argument).substr(equals + 1);
  const auto skip = [&](std::string_view text) {
    if (!rest.starts_with(text)) return false;
    rest.remove_prefix(text.size());
    return true;
  };
  const auto extent = [&] {
    std::int64_t value = 0;
    const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (error != std::errc() || value < 0) refuse();
    rest.remove_prefix(stop - rest.data());
    return value;
  };
  std::vector<std::int64_t> first;
  std::vector<std::int64_t> last;
  while (!rest.empty()) {
    if (!first.empty() && !skip("x") && !skip(",")) refuse();
    first.push_back(extent());
    last.push_back(skip("..") ? extent() : first.back());
    if (last.back() < first.back()) refuse();
  }
  return {equals == std::string::npos ? graph.inputs()[0].name : argument.substr(0, equals),
          Dims(first), Dims(last)};
}

}  // namespace

std::int64_t ShapeRange::count() const {
  std::int64_t widest = 0;
  for (int axis = 0; axis < first.size(); ++axis)
    widest = std::max(widest, last[axis] - first[axis]);
  return widest + 1;
}

Dims ShapeRange::at(std::int64_t step, std::int64_t steps) const {
  const double share = static_cast<double>(step) / static_cast<double>(steps);
  Dims shape = first;
  for (int axis = 0; axis < first.size(); ++axis)
    shape[axis] += std::llround(share * static_cast<double>(last[axis] - first[axis]));
  return shape;
}

std::vector<ShapeRange> parse_shapes(const std::vector<std::string>& arguments,
                                     const Graph& graph) {
  std::vector<ShapeRange> shapes;
  shapes.reserve(arguments.size());
  for (const std::string& argument : arguments) shapes.push_back(parse_shape(argument, graph));
  return shapes;
}

}  // namespace tercet::cli
