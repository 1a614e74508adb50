#include "shaders/gemm/product.hpp"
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

}  // namespace

Plan prepare(const MatMulPrimitive& /*matmul*/, const KernelSpec& spec, const GpuLimits& limits) {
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

  const gemm::Variant variant{.type = a.type,
                              .left = access_of(a, first, rows, second, depth),
                              .right = access_of(b, second, columns, first, depth),
                              .store = FusedCode::for_store(spec, limits)};
  const auto describe = [&](const Box& box) {
    const Range terms = box.back();
    Launch launch = gemm::product_launch({.left = {0, matrix_part(a, box, box[first], terms)},
                                          .right = {1, matrix_part(b, box, terms, box[second])},
                                          .result = matrix_part(y, box, box[first], box[second]),
                                          .batch_rank = first,
                                          .terms = terms.count,
                                          .is_first = terms.begin == 0,
                                          .is_last = terms.begin + terms.count == depth.extent},
                                         y, variant);
    launch.parameters.add("right_column_stride", b.strides[second]);
    return launch;
  };
  return gemm::product_plan(
      make_pass(gemm::product_shader("matmul", variant), axes, describe, limits), y, variant);
}

}  // namespace tercet::shaders
