#include "shaders/integer/product.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/fail.hpp"
#include "shaders/integer/staging.hpp"

namespace tercet::shaders::integer {
namespace {

constexpr std::int64_t kLeastStagedDepth = 8;
constexpr std::int64_t kLeastStagedReuse = 8;

// `lines` is the box's range of rows or of columns.
void add_side(Launch& launch, const std::string& name, const Side& side, Box box, Range lines) {
  const int batch_rank = side.zero_points.view.rank() - 1;
  box.resize(batch_rank);
  box.push_back(lines);
  const View zeros = within(side.zero_points.view, box);
  launch.operands.push_back({side.zero_points.slot, zeros});
  launch.parameters.add_axes(name + "_zero_axes", gemm::axes_between(zeros, 0, batch_rank));
  launch.parameters.add(name + "_zero_stride", zeros.strides.back());
  launch.parameters.add(name + "_flip", zeros.type == DataType::Int8 ? 0x80808080 : 0);
}

gemm::Arithmetic arithmetic_of(const Product& product, const KernelSpec& spec,
                               const GpuLimits& limits) {
  const gemm::Variant variant{.type = DataType::Int32,
                              .tile_rows = product.tile_rows,
                              .store = FusedCode::for_store(spec, limits)};
  Shader shader = gemm::product_shader(product.family, variant, "integer");
  shader.name.insert(0, "integer_");
  shader.buffers.insert(shader.buffers.end(), {"left_zero", "right_zero"});

  const auto complete = [&product](Launch& launch, const gemm::ProductPart& part, const Box& box) {
    const int row = part.batch_rank;
    add_side(launch, "left", product.left, box, box[row]);
    add_side(launch, "right", product.right, box, box[part.result.rank() - 1]);
    const bool in_quads = has_quads(part.left.view, row + 1) && has_quads(part.right.view, row);
    launch.parameters.add("quad_terms", in_quads ? part.right.view.shape[row] / 4 * 4 : 0);
    if (!in_quads) launch.operations *= 2;  // Unpacking single bytes, and integer multiplies.
  };
  return {variant, std::move(shader), complete};
}

// One factor in quads is of no use without the other.
bool pays_to_stage(const Product& product, const KernelSpec& spec, const GpuLimits& limits) {
  const auto allows = [&](const Side& side) {
    const View& view = spec.inputs[side.input];
    if (has_quads(view, side.depth_axis)) return true;
    return (spec.is_constant(side.input) || side.reuse >= kLeastStagedReuse) &&
           staged_bytes(view, side.depth_axis) <= binding_range(limits) / 2;
  };
  const std::int64_t depth = spec.inputs[product.left.input].shape[product.left.depth_axis];
  return product.may_stage && depth >= kLeastStagedDepth && allows(product.left) &&
         allows(product.right);
}

}  // namespace

Plan plan_product(const Product& product, const KernelSpec& spec, const GpuLimits& limits,
                  const Planner& planner) {
  std::vector<const Side*> staged;
  KernelSpec as_read = spec;
  for (const Side* side : {&product.left, &product.right}) {
    View& view = as_read.inputs[side->input];
    if (has_quads(view, side->depth_axis) || !pays_to_stage(product, spec, limits)) continue;
    view = staged_view(view, side->depth_axis);
    staged.push_back(side);
  }
  Plan plan = planner(as_read, arithmetic_of(product, spec, limits));
  for (const Side* side : staged) stage(plan, spec, side->input, side->depth_axis, limits);
  return plan;
}

}  // namespace tercet::shaders::integer
