// Softmax and the norms: one pass where a team can take a whole row, and else two.
#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "shaders/expression/expression_code.hpp"
#include "shaders/launch/layout.hpp"
#include "shaders/rows/row_work.hpp"
#include "tercet/operators.hpp"

namespace tercet::shaders {
namespace {

constexpr std::int64_t kLargestTeam = 64;
// A Valhall warp, which reads four cache lines at a time.
constexpr std::int64_t kUsualTeam = 16;
// Packets for each member of a team. The most also bounds the rounding error of a sum.
constexpr std::int64_t kFewestPackets = 4;
constexpr std::int64_t kUsualPackets = 8;
constexpr std::int64_t kMostPackets = 128;
constexpr std::int64_t kChunkPackets = 2048;
constexpr std::int64_t kSummaryWords = 4;
constexpr std::uint32_t kSharedAreas = 3;
constexpr double kOperationsPerTerm = 80;

enum class NormalizeStage { Whole, Summarize, Merge };

// Each chunk's team merges all the row's summaries, so chunks grow with the root of its length.
std::int64_t best_chunk_length(const RowWork& work) {
  const std::int64_t terms_per_packet = work.is_across ? 1 : 4;
  const std::int64_t packets = divide_up(work.length, terms_per_packet);
  if (packets <= kLargestTeam * kMostPackets) return work.length;
  const auto root = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(packets)));
  return std::max<std::int64_t>(kChunkPackets, std::bit_ceil(2 * root)) * terms_per_packet;
}

int best_team_shift(const RowWork& work) {
  const std::int64_t packets = divide_up(work.chunk_length, work.is_across ? 1 : 4);
  const auto is_too_small = [&](std::int64_t team) {
    const std::int64_t share = divide_up(packets, team);
    if (share > kMostPackets) return true;
    if (!work.is_across && team < kUsualTeam && share > kUsualPackets) return true;
    return share > kFewestPackets && work.lines() * work.chunks() * team < kFullOccupancy;
  };
  int shift = 0;
  while (1 << shift < kLargestTeam && is_too_small(1 << shift)) ++shift;
  return shift;
}

class NormalizePlanner {
 public:
  NormalizePlanner(const NormalizePrimitive& normalize, const KernelSpec& spec,
                   const GpuLimits& limits)
      : normalize_(normalize),
        limits_(limits),
        output_({kOutputSlot, spec.output}, normalize.normalized_rank) {
    for (const View& input : spec.inputs) {
      inputs_.emplace_back(Operand{static_cast<Slot>(inputs_.size()), input},
                           normalize.normalized_rank);
    }
    work_ = {output_.rows(), output_.length(), inputs_[0].prefers_across()};
    work_.chunk_length = std::min(best_chunk_length(work_), output_.bindable_terms(limits));
    for (const RowView& input : inputs_) {
      work_.chunk_length = std::min(work_.chunk_length, input.bindable_terms(limits));
    }
    work_.team_shift = best_team_shift(work_);
  }

  PassPlan plan() && {
    if (work_.chunks() == 1) {
      add_pass(NormalizeStage::Whole);
    } else {
      summaries_ =
          reserve(plan_, {DataType::Float, {work_.rows, work_.chunks(), kSummaryWords}}).view;
      add_pass(NormalizeStage::Summarize);
      add_pass(NormalizeStage::Merge);
    }
    return std::move(plan_);
  }

 private:
  bool is_norm() const {
    return normalize_.op == NormalizeOp::LayerNorm || normalize_.op == NormalizeOp::RmsNorm;
  }

  void add_pass(NormalizeStage stage) {
    const DataType type = output_.type();
    Shader shader{fmt::format("{}_{}", name_of(Normalize{normalize_.op}), type),
                  fmt::format("#include \"normalize/lines.shader\" type={} bytes={}\n",
                              float_suffix(type), size_of(type)),
                  {"x", "y", "summaries"}};
    if (is_norm()) {
      shader.text += fmt::format("#include \"normalize/norm.shader\" bytes={}\n", size_of(type));
      shader.buffers.insert(shader.buffers.end(), {"scale", "bias"});
    } else {
      shader.text += "#include \"normalize/softmax.shader\"\n";
    }
    shader.shared_words = kSharedAreas * 4 * shader.group_size;
    shader.uses.subgroups = limits_.capabilities.subgroups;
    plan_.passes.push_back(work_.make(
        std::move(shader), kOperationsPerTerm,
        [&](ShaderLaunch& launch, const RowPart& part) { describe(stage, launch, part); },
        limits_));
  }

  // Where a pass has no use for a buffer, another is bound in its place.
  void describe(NormalizeStage stage, ShaderLaunch& launch, const RowPart& part) const {
    inputs_[0].add_to(launch, "x", part.rows, part.terms);
    output_.add_to(launch, "y", part.rows, part.terms);
    launch.operands.push_back(stage == NormalizeStage::Whole
                                  ? launch.operands[1]
                                  : Operand{kWorkspaceSlot, within(summaries_, {&part.rows, 1})});
    Parameters& parameters = launch.parameters;
    parameters.add("only_summarizes", stage == NormalizeStage::Summarize);
    parameters.add("merges", stage == NormalizeStage::Merge);
    parameters.add("chunks_per_row", work_.chunks());
    parameters.add("first_chunk", part.chunks.begin);
    if (!is_norm()) return parameters.add("is_logarithm", normalize_.op == NormalizeOp::LogSoftmax);

    inputs_[inputs_.size() > 1 ? 1 : 0].add_to(launch, "scale", part.rows, part.terms);
    inputs_[inputs_.size() > 2 ? 2 : 0].add_to(launch, "bias", part.rows, part.terms);
    parameters.add("input_count", std::ssize(inputs_));
    parameters.add("is_centred", normalize_.op == NormalizeOp::LayerNorm);
    parameters.add("epsilon", std::bit_cast<std::uint32_t>(normalize_.epsilon));
    parameters.add("inverse_length",
                   element_bits(DataType::Float, 1 / static_cast<double>(work_.length)));
  }

  NormalizePrimitive normalize_;
  const GpuLimits& limits_;
  std::vector<RowView> inputs_;
  RowView output_;
  View summaries_;
  RowWork work_;
  PassPlan plan_;
};

}  // namespace

PassPlan prepare(const NormalizePrimitive& normalize, const KernelSpec& spec,
                 const GpuLimits& limits) {
  return NormalizePlanner(normalize, spec, limits).plan();
}

}  // namespace tercet::shaders
