#include "shaders/product/staging.hpp"

#include <fmt/format.h>

#include "shaders/launch/layout.hpp"
#include "shaders/product/planner.hpp"

namespace tercet::shaders::product {
namespace {

// Multiply-adds for each element of the input, and in all, that repay the copy and its dispatch.
constexpr std::int64_t kLeastUses = 32;
constexpr double kLeastWork = 1 << 18;

std::int64_t word_terms_of(const Problem& problem) {
  return static_cast<std::int64_t>(4 / size_of(problem.type()));
}

// [image, 1, z, y, x, channel], as one block.
View staged_view(const View& x, const Problem& problem) {
  const std::int64_t terms = word_terms_of(problem);
  const std::int64_t channels = divide_up(problem.extents[kDepth], terms) * terms;
  return View::dense({x.type, {x.shape[0], 1, x.shape[2], x.shape[3], x.shape[4], channels}});
}

Pass staging_pass(const View& x, const Operand& staged, const Problem& problem,
                  const GpuLimits& limits) {
  const View pixels{x.type,
                    {x.shape[0], x.shape[2], x.shape[3], x.shape[4]},
                    {x.strides[0], x.strides[2], x.strides[3], x.strides[4]}};
  const std::int64_t words = staged.view.shape.back() / word_terms_of(problem);
  const auto describe = [&](const Box& box) {
    ShaderLaunch launch{{{0, x}, staged}, {}, box[0].count};
    Parameters& parameters = launch.parameters;
    parameters.add("first", box[0].begin);
    parameters.add("count", box[0].count);
    parameters.add_count("words", words);
    parameters.add("depth", problem.extents[kDepth]);
    parameters.add("lane_stride", problem.left.channels.lane_stride);
    parameters.add_axes("pixel_axes", pixels);
    launch.operations = static_cast<double>(box[0].count) * 100;
    launch.bytes = static_cast<double>(box[0].count) * kQuadBytes;
    return launch;
  };
  const Shader shader{
      .name = fmt::format("channels_last_{}", to_string(x.type)),
      .text = fmt::format("#include \"product/stage.shader\" bytes={}\n", size_of(x.type)),
      .buffers = {"left", "staged"}};
  return make_pass(shader, work_axes({pixels.size() * words}), describe, limits);
}

}  // namespace

bool suits_staging(const KernelSpec& spec, const Problem& problem, const Variant& direct,
                   const GpuLimits& limits) {
  // The sums of rows would need the zero point as padding.
  if (!problem.has_window() || direct.left_words > 0 || direct.word_terms == 1 ||
      direct.needs_row_sums || problem.extents[kGroup] > 1 || problem.left.channels.block > 0)
    return false;
  const View& x = spec.inputs[0];
  const double work = static_cast<double>(spec.output.size()) *
                      static_cast<double>(problem.taps() * problem.extents[kDepth]);
  return work >= kLeastWork && work >= kLeastUses * static_cast<double>(x.size()) &&
         binds_whole(x, limits) && binds_whole(staged_view(x, problem), limits);
}

PassPlan plan_staged(const KernelSpec& spec, const Problem& problem, const GpuLimits& limits,
                     const KernelShape& shape) {
  KernelSpec on_copy = spec;
  View& staged = on_copy.inputs[0] = staged_view(spec.inputs[0], problem);
  Problem own(on_copy);
  own.has_whole_words = true;
  PassPlan plan = plan_sums(on_copy, own, Variant(own, on_copy, limits, shape), limits);

  const std::int64_t first_byte = bindable_from(plan.workspace_bytes, limits);
  relocate(plan.passes.back(), 0, kWorkspaceSlot, first_byte);
  staged.offset = first_byte / static_cast<std::int64_t>(size_of(staged.type));
  plan.passes.insert(plan.passes.begin(),
                     staging_pass(spec.inputs[0], {kWorkspaceSlot, staged}, problem, limits));
  plan.workspace_bytes = first_byte + byte_size(staged.info());
  return plan;
}

}  // namespace tercet::shaders::product
