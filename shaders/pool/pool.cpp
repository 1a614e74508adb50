#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "core/base/fail.hpp"
#include "core/kernels/pool_axis.hpp"
#include "core/tensor/types.hpp"
#include "shaders/families.hpp"
#include "shaders/launch/rows.hpp"

namespace tercet::shaders {
namespace {

// In one dispatch. A larger window resumes from the workspace.
constexpr std::int64_t kMaxTaps = 8192;
// Positions are 32-bit, and those in the padding must not wrap into the input.
constexpr std::int64_t kMaxSpan = std::int64_t{1} << 29;
constexpr std::int64_t kMaxPositions = std::int64_t{1} << 32;
constexpr std::int64_t kSavedWords = 8;  // For four outputs: their values and positions.
constexpr double kOperationsPerTap = 40;

std::uint64_t pair_of(std::int64_t low, std::int64_t high) {
  return static_cast<std::uint64_t>(high) << 32 | static_cast<std::uint64_t>(low);
}

// See maximum.shader.
std::uint64_t pool_format_of(DataType type) {
  if (!kFloats.contains(type)) return type == DataType::Int8 ? 0x80 : 0;
  return element_bits(type, HUGE_VAL) << 32 | element_bits(type, -0.0);
}

class PoolPlanner {
 public:
  PoolPlanner(const PoolPrimitive& pool, const KernelSpec& spec)
      : pool_(pool),
        spatial_(axes_of(pool, spec)),
        input_(spec.inputs[0]),
        output_(spec.output),
        lanes_(input_.shape.back()),
        positions_(View::dense(input_.info())) {
    check_sizes();
    for (int axis = kImage; axis <= kX; ++axis) axes_[axis].extent = output_.shape[axis];
    axes_[kX].granule = 4;
    // Only the outermost of the taps' axes that is cut has several per part, which keeps the order.
    std::int64_t taps = 1;
    for (int axis = 2; axis >= 0; --axis) {
      const std::int64_t window = spatial_[axis].window;
      const std::int64_t at_once = resumes_ ? 1 : std::min(window, kMaxTaps / taps);
      axes_[kTapZ + axis] = {window, at_once, at_once};
      taps *= at_once;
      resumes_ = resumes_ || at_once < window;
    }
    Dims saved = output_.shape.slice(0, kX);
    saved.push_back(divide_up(output_.shape[kX] * lanes_, 4) * kSavedWords);
    partial_ = View::dense({DataType::Uint32, saved});
  }

  PassPlan plan(const GpuLimits& limits) const {
    const auto describe = [this](const Box& box) { return launch_of(box); };
    return {{make_pass(shader(), axes_, describe, limits)},
            resumes_ ? byte_size(partial_.info()) : 0};
  }

 private:
  // The axes of the work. The output has the first five, and then its lanes, which are never cut.
  enum WorkIndex : std::uint8_t { kImage, kChannel, kZ, kY, kX, kTapZ, kTapY, kTapX };

  void check_sizes() const {
    for (const PoolAxis& axis : spatial_) {
      if (axis.extent <= kMaxSpan) continue;
      fail(ErrorCode::Unsupported, "a pool has an axis of {}; a GPU takes {}", axis.extent,
           kMaxSpan);
    }
    const std::int64_t positions = input_.shape.slice(kZ, input_.rank()).product();
    if (pool_.op == PoolOp::ArgMax && positions > kMaxPositions) {
      fail(ErrorCode::Unsupported, "a channel has {} positions; a GPU numbers {}", positions,
           kMaxPositions);
    }
  }

  Shader shader() const {
    const std::string rule =
        pool_.op == PoolOp::Average
            ? fmt::format("\"pool/average.shader\" type={}", number_format(input_.type))
            : "\"pool/maximum.shader\"";
    Shader shader{
        .name = fmt::format("pool_{}", input_.type),
        .text = fmt::format("#define SOURCE_BYTES {}\n#define FINDS_POSITION {:d}\n"
                            "#define RESUMES {:d}\n{}#include {}\n#include \"pool/pool.shader\"\n",
                            size_of(input_.type), pool_.op == PoolOp::ArgMax, resumes_,
                            include_fours(input_.type, output_.type), rule),
        .buffers = {"source", "result"}};
    if (resumes_) shader.buffers.emplace_back("partial");
    return shader;
  }

  // Returns the part of the input to bind. A box that meets only padding still binds one position.
  Range add_spatial_axis(Parameters& parameters, const Box& box, int index) const {
    const PoolAxis& axis = spatial_[index];
    const Range& outputs = box[kZ + index];
    const Range& taps = box[kTapZ + index];
    const std::int64_t first = axis.position(outputs.begin, taps.begin);
    const std::int64_t last =
        axis.position(outputs.begin + outputs.count - 1, taps.begin + taps.count - 1);
    const PoolAxis::Interval inside = axis.inside(first, last - first + 1);
    const PoolAxis::Interval counted = axis.counted(pool_.count_padding);
    const auto from_start = [start = axis.position(outputs.begin)](std::int64_t position) {
      return std::max<std::int64_t>(position - start, 0);
    };

    const std::string name(1, "zyx"[index]);
    parameters.add(name + "_outputs", outputs.count);
    parameters.add_divisor(name + "_outputs_divisor", outputs.count);
    parameters.add(name + "_origin", first - inside.begin);
    parameters.add(name + "_extent", inside.size());
    parameters.add(name + "_taps", taps.count);
    parameters.add(name + "_window", axis.window);
    parameters.add(name + "_stride", axis.stride);
    parameters.add(name + "_dilation", axis.dilation);
    parameters.add_divisor(name + "_dilation_divisor", axis.dilation);
    parameters.add_pair(name + "_counted",
                        pair_of(from_start(counted.begin), from_start(counted.end)));
    parameters.add(name + "_step", input_.strides[kZ + index]);
    parameters.add(name + "_position_step", positions_.strides[kZ + index]);
    return inside.size() > 0 ? Range{inside.begin, inside.size()} : Range{0, 1};
  }

  void add_resumption(ShaderLaunch& launch, const Box& box) const {
    Box ranges(box.begin(), box.begin() + kX);
    ranges.push_back({box[kX].begin * lanes_ / 4 * kSavedWords,
                      divide_up(box[kX].count * lanes_, 4) * kSavedWords});
    const View partial = within(partial_, ranges);
    launch.operands.push_back({kWorkspaceSlot, partial});
    launch.parameters.add_axes("partial_rows", leading_axes(partial, kX));
    bool is_first = true;
    bool is_last = true;
    for (int axis = kTapZ; axis <= kTapX; ++axis) {
      is_first = is_first && box[axis].begin == 0;
      is_last = is_last && box[axis].begin + box[axis].count == axes_[axis].extent;
    }
    launch.parameters.add("is_first", is_first ? 1 : 0);
    launch.parameters.add("is_last", is_last ? 1 : 0);
  }

  ShaderLaunch launch_of(const Box& box) const {
    const View result = within(output_, std::span(box).first(kTapZ));
    ShaderLaunch launch = launch_in_fours(result, kX, lanes_);
    Parameters& parameters = launch.parameters;
    Box read{box[kImage], box[kChannel]};
    for (int index = 0; index < 3; ++index)
      read.push_back(add_spatial_axis(parameters, box, index));
    const View source = within(input_, read);
    launch.operands = {{0, source}, {kOutputSlot, result}};
    parameters.add_axes("channels", leading_axes(source, kZ));
    parameters.add("lane_step", input_.strides.back());
    read[kImage] = read[kChannel] = {0, 1};
    parameters.add("first_position", within(positions_, read).offset);
    const PoolAxis& width = spatial_[2];
    const bool slides = lanes_ == 1 && width.dilation == 1 && width.stride <= 2;
    parameters.add("slide", slides ? width.stride : 0);
    parameters.add_pair("format", pool_format_of(input_.type));
    if (resumes_) add_resumption(launch, box);

    const std::int64_t taps = box[kTapZ].count * box[kTapY].count * box[kTapX].count;
    launch.operations += kOperationsPerTap * static_cast<double>(taps * launch.invocations);
    launch.bytes += static_cast<double>(std::min(source.size(), taps * result.size())) *
                    static_cast<double>(size_of(source.type));
    return launch;
  }

  PoolPrimitive pool_;
  std::array<PoolAxis, 3> spatial_;
  View input_;
  View output_;
  std::int64_t lanes_;
  View positions_;
  View partial_;
  std::array<WorkAxis, kTapX + 1> axes_{};
  bool resumes_ = false;
};

}  // namespace

PassPlan prepare(const PoolPrimitive& pool, const KernelSpec& spec, const GpuLimits& limits) {
  return PoolPlanner(pool, spec).plan(limits);
}

}  // namespace tercet::shaders
