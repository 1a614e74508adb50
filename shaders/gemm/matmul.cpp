#include "core/types.hpp"
#include "shaders/gemm/arithmetic.hpp"
#include "shaders/gemm/packing.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {
namespace {

using gemm::Access;

// `view` is [batch..., first, second], and `box` has the batch axes first.
View matrix_part(const View& view, Box box, Range first, Range second) {
  box.resize(view.rank() - 2);
  box.insert(box.end(), {first, second});
  return within(view, box);
}

Access access_of(const View& view, int line_axis, const WorkAxis& lines, int depth_axis,
                 const WorkAxis& depth) {
  if (gemm::has_vectors(view, depth_axis, depth)) return Access::AlongDepth;
  return gemm::has_vectors(view, line_axis, lines) ? Access::AcrossLines : Access::Scalars;
}

// [batch..., rows, columns, depth]
std::vector<WorkAxis> axes_of(const KernelSpec& spec, const GpuLimits& limits) {
  const View& a = spec.inputs[0];
  const View& b = spec.inputs[1];
  const View& y = spec.output;
  const int first = y.rank() - 2;
  const int second = first + 1;

  const WorkAxis rows{y.shape[first],
                      gemm::granule({a.strides[first], y.shape[second]}, a.type, limits)};
  const WorkAxis columns{y.shape[second], gemm::granule({b.strides[second]}, a.type, limits)};
  const WorkAxis depth{a.shape[second],
                       gemm::granule({a.strides[second], b.strides[first]}, a.type, limits),
                       gemm::kMaxTerms};
  std::vector<WorkAxis> axes = work_axes(y.shape.slice(0, first));
  axes.insert(axes.end(), {rows, columns, depth});
  return axes;
}

}  // namespace

Plan gemm::plan_matmul(const KernelSpec& spec, const GpuLimits& limits,
                       const Arithmetic& arithmetic) {
  const View& a = spec.inputs[0];
  const View& b = spec.inputs[1];
  const View& y = spec.output;
  const int first = y.rank() - 2;
  const int second = first + 1;
  const auto describe = [&](const Box& box) {
    const Range terms = box.back();
    const ProductPart part{.left = {0, matrix_part(a, box, box[first], terms)},
                           .right = {1, matrix_part(b, box, terms, box[second])},
                           .result = matrix_part(y, box, box[first], box[second]),
                           .batch_rank = first,
                           .terms = terms.count,
                           .is_first = terms.begin == 0,
                           .is_last = terms.begin + terms.count == a.shape[second]};
    Launch launch = product_launch(part, y, arithmetic.variant);
    launch.parameters.add("right_column_stride", b.strides[second]);
    if (arithmetic.complete) arithmetic.complete(launch, part, box);
    return launch;
  };
  return product_plan(make_pass(arithmetic.shader, axes_of(spec, limits), describe, limits), y,
                      arithmetic.variant);
}

Plan prepare(const MatMulPrimitive& /*matmul*/, const KernelSpec& spec, const GpuLimits& limits,
             const KernelShape& shape) {
  const int first = spec.output.rank() - 2;
  const int second = first + 1;
  const std::vector<WorkAxis> axes = axes_of(spec, limits);
  gemm::Variant variant{
      .type = spec.inputs[0].type,
      .left = access_of(spec.inputs[0], first, axes[first], second, axes.back()),
      .right = access_of(spec.inputs[1], second, axes[second], first, axes.back()),
      .store = FusedCode::for_store(spec, limits),
      .group_size = shape.group_size,
      .tiles_down = shape.tile.rows / 4,
      .tiles_across = shape.tile.columns / 4};

  // Packed, a constant loads four elements at a time whatever its shape, and neighbouring
  // invocations share each cache line.
  std::optional<gemm::PackedFactor> packed;
  if (spec.is_constant(1) && kFloats.contains(variant.type) && axes[second].granule == 4 &&
      variant.right != Access::AcrossLines) {
    packed = gemm::pack_rows(1, spec.constants[1], spec.inputs[1], limits);
  }
  KernelSpec read = spec;
  if (packed) {
    read.inputs[1] = packed->view;
    variant.right = Access::AcrossLines;
  }
  Plan plan =
      gemm::plan_matmul(read, limits, {variant, gemm::product_shader("matmul", variant), {}});
  if (packed) plan.packings.push_back(packed->packing);
  return plan;
}

}  // namespace tercet::shaders
