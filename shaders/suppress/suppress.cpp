// The lists are taken a block at a time, in two passes: one does all the block's comparisons in
// parallel, and the other makes its greedy choices from their bits.
#include <algorithm>
#include <string>

#include "core/base/fail.hpp"
#include "shaders/families.hpp"
#include "shaders/launch/rows.hpp"

namespace tercet::shaders {
namespace {

constexpr std::int64_t kBoxBlock = 512;
constexpr std::int64_t kRecordWords = 4 + kBoxBlock / 32;  // See state.shader.
constexpr std::int64_t kMaxKeptAtOnce = 4096;
constexpr std::int64_t kMaxLength = std::int64_t{1} << 21;  // Bounds the number of dispatches.
constexpr double kOperationsPerComparison = 40;

class SuppressPlanner {
 public:
  SuppressPlanner(const SuppressPrimitive& suppress, const KernelSpec& spec,
                  const GpuLimits& limits)
      : spec_(spec),
        limits_(limits),
        most_kept_(suppress.most_kept),
        list_rank_(spec.output.rank() - 1),
        lists_(spec.output.shape.slice(0, list_rank_)),
        length_(spec.output.shape.back()),
        kept_at_(4 + std::min(length_, kBoxBlock) * kRecordWords) {
    if (length_ > kMaxLength) {
      fail(ErrorCode::Unsupported, "a list has {} boxes; a GPU takes {}", length_, kMaxLength);
    }
    Dims shape = lists_;
    shape.push_back(kept_at_ + 4 * most_kept_);
    state_ = View::dense({DataType::Uint32, shape});
  }

  PassPlan plan() const {
    PassPlan plan{{}, byte_size(state_.info())};
    for (std::int64_t begin = 0; begin < length_; begin += kBoxBlock) {
      const Range block{begin, std::min(kBoxBlock, length_ - begin)};
      plan.passes.push_back(compare(block));
      plan.passes.push_back(choose(block));
    }
    return plan;
  }

 private:
  static Shader shader(std::string_view step, std::vector<std::string> buffers) {
    return {fmt::format("suppress_overlaps_{}", step),
            fmt::format("#define BLOCK_WORDS {}\n#define RECORD_WORDS {}u\n"
                        "#include \"suppress/{}.shader\"\n",
                        kBoxBlock / 32, kRecordWords, step),
            std::move(buffers)};
  }

  View part_of(const View& view, const Box& box, const Range& block) const {
    return sliced(within(view, std::span(box).first(list_rank_)), list_rank_, block.begin,
                  block.count);
  }

  // Binds the boxes and the state, with one invocation per list.
  ShaderLaunch launch_of(const Box& box, const Range& block) const {
    const View boxes = part_of(spec_.inputs[0], box, block);
    const View state = part_of(state_, box, {0, state_.shape.back()});
    ShaderLaunch launch{
        {{0, boxes}, {kWorkspaceSlot, state}}, {}, leading_axes(state, list_rank_).size()};
    Parameters& parameters = launch.parameters;
    parameters.add("lists", launch.invocations);
    parameters.add("block", block.count);
    parameters.add("is_first_block", block.begin == 0 ? 1 : 0);
    parameters.add("most_kept", most_kept_);
    parameters.add("kept_at", kept_at_);
    parameters.add_axes("state_lists", leading_axes(state, list_rank_));
    parameters.add_axes("boxes_lists", leading_axes(boxes, list_rank_));
    parameters.add("box_step", boxes.strides[list_rank_]);
    parameters.add("corner_step", boxes.strides.back());
    return launch;
  }

  // The last axis of the work is the boxes that may have been kept.
  Pass compare(const Range& block) const {
    std::vector<WorkAxis> axes = work_axes(lists_);
    axes.push_back({std::clamp<std::int64_t>(block.begin, 1, most_kept_), 1, kMaxKeptAtOnce});
    const auto describe = [&](const Box& box) {
      ShaderLaunch launch = launch_of(box, block);
      const View candidates = part_of(spec_.inputs[1], box, block);
      launch.operands.insert(launch.operands.end(), {{1, candidates}, {2, spec_.inputs[2]}});
      launch.parameters.add_divisor("block_divisor", block.count);
      launch.parameters.add_axes("candidates_lists", leading_axes(candidates, list_rank_));
      launch.parameters.add("candidate_step", candidates.strides.back());
      launch.parameters.add("kept_begin", box.back().begin);
      launch.parameters.add("kept_count", box.back().count);
      launch.invocations *= block.count;
      const std::int64_t rivals = box.back().count + block.count / 2;
      launch.operations =
          kOperationsPerComparison * static_cast<double>(launch.invocations * rivals);
      return launch;
    };
    return make_pass(shader("compare", {"boxes", "state", "candidates", "threshold"}), axes,
                     describe, limits_);
  }

  Pass choose(const Range& block) const {
    const auto describe = [&](const Box& box) {
      ShaderLaunch launch = launch_of(box, block);
      const View result = part_of(spec_.output, box, block);
      launch.operands.push_back({kOutputSlot, result});
      launch.parameters.add_axes("result_lists", leading_axes(result, list_rank_));
      launch.operations = kOperationsPerComparison * static_cast<double>(result.size());
      launch.bytes = static_cast<double>(result.size() * kRecordWords * 4);
      return launch;
    };
    return make_pass(shader("choose", {"boxes", "state", "result"}), work_axes(lists_), describe,
                     limits_);
  }

  const KernelSpec& spec_;
  const GpuLimits& limits_;
  std::int64_t most_kept_;
  int list_rank_;
  Dims lists_;
  std::int64_t length_;
  std::int64_t kept_at_;
  View state_;
};

}  // namespace

PassPlan prepare(const SuppressPrimitive& suppress, const KernelSpec& spec,
                 const GpuLimits& limits) {
  return SuppressPlanner(suppress, spec, limits).plan();
}

}  // namespace tercet::shaders
