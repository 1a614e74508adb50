#include "neon/product/winograd_choice.hpp"

#include "neon/product/kernels/table.hpp"
#include "neon/product/product.hpp"

namespace tercet::neon::product {
namespace {

// Bringing a weight from memory takes as long as so many uses of it.
constexpr double kFetchCost = 6;

bool fits(const WinogradForm& form, const Geometry& g) {
  const auto is_dense = [](const Axis& axis) {
    return axis.dilation == 1 && axis.stride <= axis.taps;
  };
  if (!is_dense(g.height) || !is_dense(g.width) ||
      form.across.taps != divide_up(g.width.taps, g.width.stride))
    return false;
  return form.down.points() == 1 ||
         (form.down.taps == g.height.taps && g.height.stride * g.width.stride == 1);
}

// The costs are in vector multiply-adds, for one image.
double direct_cost(const Geometry& g, std::int64_t lanes) {
  return (static_cast<double>(g.pixels()) + kFetchCost) *
         static_cast<double>(g.taps() * g.group_inputs * divide_up(g.group_outputs, lanes));
}

double cost_of(const Geometry& g, const WinogradForm& form, std::int64_t lanes) {
  const auto tiles = static_cast<double>(divide_up(g.height.output, form.down.outputs) *
                                         divide_up(g.width.output, form.across.outputs));
  const auto points = static_cast<double>(form.points());
  const auto inputs = static_cast<double>(WindowFold(g, form).channels);
  const auto vectors = static_cast<double>(divide_up(g.group_outputs, lanes));
  const double transforms = points * (9 * inputs / static_cast<double>(lanes) + 9 * vectors) + 400;
  return (tiles + kFetchCost) * points * inputs * vectors + tiles * transforms;
}

// The weights of a large layer may take twice what they do as float32, and no more. In a model of
// signals the large layers come before the upsampling, where few tiles share each weight.
bool is_affordable(const Geometry& g, const WinogradForm& form, const ProductKernel& kernel) {
  const std::int64_t small_bytes = (g.height.output == 1 ? 2 : 8) << 20;
  const std::int64_t weights = g.taps() * g.group_inputs * g.group_outputs;
  return WindowFold(g, form).channels * g.group_outputs * form.points() * bytes_of(kernel.right) <=
         std::max(small_bytes, 2 * weights * bytes_of(DataType::Float));
}

}  // namespace

std::optional<std::size_t> choose_winograd_form(const Layer& layer) {
  const Geometry& g = layer.geometry;
  const ProductKernel& kernel = *find_product_kernel(arithmetic_of(layer.spec));
  const bool is_flat = g.depth.output == 1 && g.depth.taps == 1;
  if (!layer.spec.fast_math.winograd || !layer.spec.is_constant(1) || kernel.winograd == nullptr ||
      g.groups > 1 || !is_flat || g.group_outputs < kernel.lanes)
    return std::nullopt;
  std::optional<std::size_t> best;
  double least = 0.9 * direct_cost(g, kernel.lanes);
  for (std::size_t number = kDirectForm + 1; number < kWinogradForms.size(); ++number) {
    const WinogradForm& form = kWinogradForms[number];
    if (!fits(form, g) || WindowFold(g, form).channels < kernel.lanes ||
        !is_affordable(g, form, kernel))
      continue;
    const double cost = cost_of(g, form, kernel.lanes);
    if (cost < std::exchange(least, std::min(least, cost))) best = number;
  }
  return best;
}

}  // namespace tercet::neon::product
