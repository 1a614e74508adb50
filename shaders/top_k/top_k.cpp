// Top-k, as a merge sort that cuts every run down to k. The first pass makes a short sorted run of
// each chunk of a row, and each later one merges groups of runs, until one is left.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "shaders/launch/layout.hpp"
#include "shaders/rows/row_work.hpp"

namespace tercet::shaders {
namespace {

// What an invocation of the first pass holds in registers.
constexpr std::int64_t kLongestFirstRun = 16;
constexpr std::int64_t kShortChunk = 64;
constexpr std::int64_t kLongChunk = 256;
// Wide groups save dispatches, which cost more than the extra searches while those are few.
constexpr std::int64_t kNarrowestGroup = 4;
constexpr std::int64_t kWidestGroup = 32;
constexpr std::int64_t kCheapSearches = 1 << 18;
constexpr double kOperationsPerKeyComparison = 12;

// The runs of one row. Each but the last stands for `span` terms, and has `length` entries.
struct Runs {
  Runs(std::int64_t terms, std::int64_t span, std::int64_t k)
      : span(span),
        length(std::min(span, k)),
        count(divide_up(terms, span)),
        entries((count - 1) * length + std::min(terms - (count - 1) * span, k)) {}

  // The entries of the runs `which`.
  Range entries_of(Range which) const {
    const std::int64_t begin = which.begin * length;
    return {begin, std::min(which.count * length, entries - begin)};
  }

  std::int64_t span;
  std::int64_t length;
  std::int64_t count;
  std::int64_t entries;
};

class TopKPlanner {
 public:
  TopKPlanner(const TopKPrimitive& top_k, const KernelSpec& spec, const GpuLimits& limits)
      : largest_(top_k.largest),
        limits_(limits),
        x_({0, spec.inputs[0]}, 1),
        output_({kOutputSlot, spec.output}, 1),
        // These types stand for their sizes alone.
        entry_type_(size_of(x_.type()) == 8 ? DataType::Complex128 : DataType::Uint64) {}

  PassPlan plan() && {
    if (x_.length() > INT32_MAX) {
      fail(ErrorCode::Unsupported, "a GPU takes rows of up to {} elements, not {}", INT32_MAX,
           x_.length());
    }
    Runs runs = runs_of(first_span());
    select(runs, place(runs));
    while (runs.count > 1) {
      const Runs merged = runs_of(runs.span * group_width(runs));
      const View source = areas_[turn_];
      merge(runs, source, merged, place(merged));
      runs = merged;
    }
    return std::move(plan_);
  }

 private:
  Runs runs_of(std::int64_t span) const { return {x_.length(), span, output_.length()}; }
  std::size_t entry_words() const { return size_of(entry_type_) / 4; }

  std::int64_t first_span() const {
    const bool has_many_terms = x_.rows() * x_.length() >= kLongChunk * kFullOccupancy;
    const std::int64_t span = output_.length() > kLongestFirstRun ? kLongestFirstRun
                              : has_many_terms                    ? kLongChunk
                                                                  : kShortChunk;
    return std::min(span, x_.bindable_terms(limits_));
  }

  // How many runs to merge into one.
  std::int64_t group_width(const Runs& runs) const {
    const std::int64_t room = bindable_elements(entry_type_, limits_);
    const std::int64_t bindable = runs.entries <= room ? runs.count : room / runs.length;
    if (bindable < 2) {
      fail(ErrorCode::Unsupported, "k is {}, and two runs of {} are wider than a binding",
           output_.length(), runs.length);
    }
    const std::int64_t affordable = kCheapSearches / (x_.rows() * runs.entries);
    return std::min(bindable, std::clamp(affordable, kNarrowestGroup, kWidestGroup));
  }

  // Passes take turns at two areas of the workspace. None has more entries than the one before.
  RowView place(const Runs& runs) {
    if (runs.count == 1) return output_;
    turn_ = 1 - turn_;
    View& area = areas_[turn_];
    const TensorInfo info{entry_type_, {x_.rows(), runs.entries}};
    const std::int64_t offset = area.rank() == 0 ? reserve(plan_, info).view.offset : area.offset;
    area = View::dense(info);
    area.offset = offset;
    return {{kWorkspaceSlot, area}, 1};
  }

  Shader shader(std::string_view source, const std::string& text) const {
    return {
        .name = fmt::format("top_k_{}", x_.type()),
        .text = fmt::format("#include \"top_k/entries.shader\" words={}\n{}", entry_words(), text),
        .buffers = {std::string(source), "sorted"},
        .read_only = {std::string(source)}};
  }

  void select(const Runs& runs, const RowView& sorted) {
    const DataType type = x_.type();
    const std::string text =
        fmt::format("#include \"top_k/select.shader\" bytes={} longest_run={}\n", size_of(type),
                    kLongestFirstRun);
    const std::uint64_t sign_flip =
        kSignedIntegers.contains(type) ? std::uint64_t{1} << (8 * size_of(type) - 1) : 0;
    const auto describe = [&](ShaderLaunch& launch, const RowPart& part) {
      x_.add_to(launch, "x", part.rows, part.terms);
      sorted.add_to(launch, "sorted", part.rows, runs.entries_of(part.chunks));
      launch.parameters.add("is_last_pass", runs.count == 1);
      launch.parameters.add("run_length", runs.length);
      launch.parameters.add("first_index", part.terms.begin);
      launch.parameters.add("is_bool", type == DataType::Bool);
      launch.parameters.add("infinity_bits",
                            kFloats.contains(type) ? element_bits(type, INFINITY) : 0);
      launch.parameters.add_pair("key_flip", largest_ ? sign_flip : ~sign_flip);
    };
    const RowWork work{x_.rows(), x_.length(), false, runs.span};
    plan_.passes.push_back(work.make(
        shader("x", text), kOperationsPerKeyComparison * kLongestFirstRun, describe, limits_));
  }

  void merge(const Runs& runs, const View& source, const Runs& merged, const RowView& sorted) {
    const std::int64_t width = merged.span / runs.span;
    const std::int64_t group_length = width * runs.length;
    const auto comparisons =
        static_cast<double>(width * std::bit_width<std::uint64_t>(runs.length));
    const auto describe = [&](const Box& box) {
      const auto [rows, entries] = std::pair(box[0], box[1]);
      const std::int64_t first_group = entries.begin / group_length;
      const Range groups{first_group,
                         divide_up(entries.begin + entries.count, group_length) - first_group};
      const Range bound = runs.entries_of({groups.begin * width, groups.count * width});
      ShaderLaunch launch;
      launch.invocations = rows.count * entries.count;
      launch.operations =
          kOperationsPerKeyComparison * comparisons * static_cast<double>(launch.invocations);
      launch.operands.push_back({kWorkspaceSlot, within(source, std::array{rows, bound})});
      sorted.add_to(launch, "sorted", rows, merged.entries_of(groups));
      Parameters& parameters = launch.parameters;
      parameters.add("is_last_pass", merged.count == 1);
      parameters.add("row_count", rows.count);
      parameters.add("runs_pitch", runs.entries);
      parameters.add("bound_entries", bound.count);
      parameters.add("first_entry", entries.begin - bound.begin);
      parameters.add("entry_count", entries.count);
      parameters.add_divisor("entry_divisor", entries.count);
      parameters.add("run_length", runs.length);
      parameters.add_divisor("run_divisor", runs.length);
      parameters.add("group_length", group_length);
      parameters.add_divisor("group_divisor", group_length);
      parameters.add("merged_length", merged.length);
      return launch;
    };
    const std::string text =
        fmt::format("#include \"top_k/merge.shader\" words={}\n", entry_words());
    plan_.passes.push_back(
        make_pass(shader("runs", text), work_axes(source.shape), describe, limits_));
  }

  bool largest_;
  const GpuLimits& limits_;
  RowView x_;
  RowView output_;
  DataType entry_type_;
  std::array<View, 2> areas_;
  int turn_ = 0;
  PassPlan plan_;
};

}  // namespace

PassPlan prepare(const TopKPrimitive& top_k, const KernelSpec& spec, const GpuLimits& limits) {
  return TopKPlanner(top_k, spec, limits).plan();
}

}  // namespace tercet::shaders
