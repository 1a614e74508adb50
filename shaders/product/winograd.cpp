#include "shaders/product/winograd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "shaders/expression/expression_code.hpp"
#include "shaders/launch/layout.hpp"
#include "shaders/product/packing.hpp"
#include "shaders/product/planner.hpp"
#include "shaders/product/winograd_weights.hpp"

namespace tercet::shaders::product {
namespace {

// An outlier's direct sums must take one dispatch.
constexpr std::int64_t kMostChannels = 1024;
constexpr std::uint64_t kMostWorkspaceBytes = 120 << 20;
// The input, the weights, the result, the bias, two parts of the workspace, and a word for
// overflows.
constexpr std::size_t kOwnBindings = 7;

// The tiles, and what the workspace holds of them.
struct Tiles {
  Tiles(const Problem& problem, const GpuLimits& limits)
      : down(divide_up(problem.extents[kY], 4)),
        across(divide_up(problem.extents[kX], 4)),
        count(problem.result.batches.size() * down * across),
        inputs(View::dense({problem.type(), {kWinogradPoints, count, problem.extents[kDepth]}})),
        outputs(View::dense({problem.type(), {kWinogradPoints, count, problem.extents[kColumn]}})),
        magnitudes(View::dense({DataType::Uint32, {count, 6, 4}})),
        outputs_at(bindable_from(byte_size(inputs.info()), limits)),
        magnitudes_at(outputs_at + bindable_from(byte_size(outputs.info()), limits)) {}

  std::size_t bytes() const { return magnitudes_at + byte_size(magnitudes.info()); }

  static Operand placed(View view, std::int64_t first_byte) {
    view.offset = first_byte / static_cast<std::int64_t>(size_of(view.type));
    return {kWorkspaceSlot, view};
  }

  std::int64_t down;
  std::int64_t across;
  std::int64_t count;
  View inputs;
  View outputs;
  View magnitudes;  // For each line of a tile, the largest input of each window.
  std::int64_t outputs_at;
  std::int64_t magnitudes_at;
};

// In the instructions of a Mali-G610, which has time for about nine while memory gives it a byte.
// Half arithmetic halves both. The weights are four times as many, and each point is written and
// read.
bool is_faster(const Problem& problem, const Tiles& tiles) {
  constexpr double kPerElement = 9 * sizeof(float);
  const auto inputs = static_cast<double>(problem.extents[kDepth]);
  const auto outputs = static_cast<double>(problem.extents[kColumn]);
  const auto count = static_cast<double>(tiles.count);
  const auto pixels = static_cast<double>(problem.lines() * tiles.across * 4);
  const double products = inputs * outputs * std::max(1.26 * count, kPerElement);
  const double transforms = 2 * kPerElement * count * (inputs + outputs);
  return kWinogradPoints * (products + transforms) < 9 * 1.4 * pixels * inputs * outputs;
}

Pass input_pass(const KernelSpec& spec, const Problem& problem, const Tiles& tiles,
                const GpuLimits& limits) {
  const std::size_t size = size_of(problem.type());
  const std::int64_t quads = problem.extents[kDepth] / 4;
  const auto describe = [&](const Box& box) {
    ShaderLaunch launch{{{0, spec.inputs[0]},
                         Tiles::placed(tiles.inputs, 0),
                         Tiles::placed(tiles.magnitudes, tiles.magnitudes_at)},
                        {},
                        box[0].count * (quads + 1)};
    Parameters& parameters = launch.parameters;
    parameters.add("first_line", box[0].begin);
    parameters.add("lines", box[0].count);
    parameters.add_count("quads", quads);
    parameters.add_count("tiles_across", tiles.across);
    parameters.add_count("tiles_down", tiles.down);
    parameters.add("point_stride", tiles.inputs.strides[0]);
    parameters.add("batch_stride", problem.left.batches.strides[0]);
    parameters.add("y_stride", problem.left.strides[kY]);
    parameters.add("x_stride", problem.left.strides[kX]);
    parameters.add("height", problem.sliding[1].input());
    parameters.add("width", problem.sliding[2].input());
    parameters.add("y_pad", problem.sliding[1].pad());
    parameters.add("x_pad", problem.sliding[2].pad());
    launch.operations = static_cast<double>(launch.invocations) * 600;
    launch.bytes = static_cast<double>(launch.invocations) * 12 * 4 * static_cast<double>(size);
    return launch;
  };
  Shader shader{.name = fmt::format("winograd_input_{}", to_string(problem.type())),
                .text = fmt::format("{}#define ELEMENT_BYTES {}\n#include "
                                    "\"product/winograd/input.shader\" bytes={} type={}\n",
                                    winograd_definitions(problem.type()), size, size,
                                    float_suffix(problem.type())),
                .buffers = {"left", "points", "magnitudes"}};
  shader.access_in_vectors("left", 4 * size);
  shader.access_in_vectors("points", 4 * size);
  return make_pass(std::move(shader), work_axes({6 * tiles.count}), describe, limits);
}

// Its weights are a constant that does not exist yet.
KernelSpec points_spec(const KernelSpec& spec, const Tiles& tiles) {
  const Dims shape{kWinogradPoints, tiles.inputs.shape[2], tiles.outputs.shape[2]};
  KernelSpec matmul{MatMulPrimitive{},
                    {tiles.inputs, winograd_weights_view(tiles.inputs.type, shape)},
                    tiles.outputs};
  matmul.constants = {std::nullopt, ConstantFacts()};
  matmul.fast_math = spec.fast_math;
  return matmul;
}

PassPlan output_plan(const KernelSpec& spec, const Problem& problem, Variant variant,
                     const Tiles& tiles, const GpuLimits& limits) {
  variant.way = Way::Winograd;
  variant.tile = {4, 4};
  variant.group_size = KernelShape().group_size;
  return plan_sums(spec, problem, variant, limits, [&](ShaderLaunch& launch, const Part& part) {
    launch.operands.push_back(Tiles::placed(tiles.outputs, tiles.outputs_at));
    launch.operands.push_back(Tiles::placed(tiles.magnitudes, tiles.magnitudes_at));
    Parameters& parameters = launch.parameters;
    const std::int64_t batch_tiles = tiles.down * tiles.across;
    parameters.add("first_tile", part.batches[0].begin * batch_tiles + part.ranges[kX].begin / 4);
    parameters.add("first_line", part.ranges[kY].begin);
    parameters.add("batch_tiles", batch_tiles);
    parameters.add("tiles_across", tiles.across);
    parameters.add("point_stride", tiles.outputs.strides[0]);
    parameters.add("tile_stride", tiles.outputs.strides[1]);
  });
}

}  // namespace

bool suits_winograd(const KernelSpec& spec, const Problem& problem, const Variant& direct,
                    const GpuLimits& limits) {
  const bool has_type =
      problem.type() == DataType::Float ||
      (direct.arithmetic == Arithmetic::Halves && limits.capabilities.float16_storage);
  if (!spec.fast_math.winograd || !has_type || !problem.has_window()) return false;
  const ByAxis<std::int64_t>& extents = problem.extents;
  const auto is_plain = [](const SlidingAxis& axis) {
    return axis.stride() == 1 && axis.dilation() == 1;
  };
  const bool has_window = extents[kTapY] == 3 && extents[kTapX] == 3 && extents[kTapZ] == 1 &&
                          extents[kZ] == 1 && problem.sliding[0].pad() == 0 &&
                          std::ranges::all_of(problem.sliding, is_plain);
  const bool has_layout = extents[kGroup] == 1 && problem.multiplier == 0 &&
                          extents[kDepth] <= kMostChannels && extents[kColumn] % 4 == 0 &&
                          problem.padding_lanes == 0 && problem.left.channels.block == 0 &&
                          direct.left_words * direct.word_terms >= 4 && direct.granules[kX] == 4 &&
                          direct.right == RightForm::Packed && direct.store == StoreForm::Aligned;
  if (!has_window || !has_layout) return false;
  const Tiles tiles(problem, limits);
  const std::uint64_t room = std::min(binding_range(limits), limits.max_buffer_bytes);
  const std::size_t weight_bytes = 5 * Panels(problem, direct.word_terms).bytes();
  const std::size_t fused_inputs = spec.store ? spec.store->inputs.size() : 0;
  return is_faster(problem, tiles) && tiles.bytes() <= std::min(room, kMostWorkspaceBytes) &&
         weight_bytes <= room / 2 && binds_whole(spec.inputs[0], limits) &&
         kOwnBindings + fused_inputs <= limits.max_bindings;
}

PassPlan plan_winograd(const KernelSpec& spec, const Problem& problem, const Variant& direct,
                       const GpuLimits& limits, const KernelShape& shape) {
  const Tiles tiles(problem, limits);
  const Panels own(problem, direct.word_terms);
  const PassPlan output = output_plan(spec, problem, direct, tiles, limits);

  const KernelSpec matmul = points_spec(spec, tiles);
  Problem points(matmul);
  points.name = "winograd_points";
  const Variant variant(points, matmul, limits, shape);
  PassPlan plan = plan_sums(matmul, points, variant, limits);
  if (variant.right != RightForm::Packed || plan.cuts_sums || output.cuts_sums)
    return plan_sums(spec, problem, direct, limits);
  const std::int64_t weights_at = bindable_from(own.bytes(), limits);
  relocate(plan.passes[0], 0, kWorkspaceSlot, 0);
  relocate(plan.passes[0], 1, 1, weights_at);
  relocate(plan.passes[0], kOutputSlot, kWorkspaceSlot, tiles.outputs_at);

  plan.passes.insert(plan.passes.begin(), input_pass(spec, problem, tiles, limits));
  for (Pass& pass : plan.passes) pass.ignores_overflow = true;
  plan.passes.push_back(output.passes[0]);
  plan.workspace_bytes = tiles.bytes();
  // The filters' own panels, for outliers, come first.
  const auto pack = [own, weights_at, problem,
                     transformed = Panels(points, variant.word_terms)](HostConstants constants) {
    BufferPtr buffer = allocate_host(weights_at + transformed.bytes());
    std::memset(buffer->host_data(), 0, weights_at);
    own.pack(constants[1]->host_data(), buffer->host_data());
    transformed.pack(winograd_weights(problem, constants[1]->host_data()).data(),
                     buffer->host_data() + weights_at);
    return buffer;
  };
  plan.packings = {{1, output.packings[0].form + ", and Winograd's", pack}};
  return plan;
}

std::string winograd_definitions(DataType type) {
  const bool is_half = type == DataType::Float16;
  return fmt::format(
      "#define P {:#}f\n#define Q {:#}f\n#define CONTRAST {:#}f\n#define LARGEST_INPUT {:#}f\n",
      kWinogradP, kWinogradQ, is_half ? kHalfWinogradContrast : kWinogradContrast,
      is_half ? kLargestHalfWinogradInput : kLargestWinogradInput);
}

}  // namespace tercet::shaders::product
