// Running totals. A short row takes one pass. A long one is cut into chunks of fixed length: a pass
// sums each, those sums are scanned in the same way, and a pass scans each chunk from its carry.
#include <algorithm>
#include <optional>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "shaders/expression/expression_code.hpp"
#include "shaders/rows/row_work.hpp"

namespace tercet::shaders {
namespace {

// The most terms for one invocation. For floats that bounds the rounding error.
constexpr std::int64_t kLongestFloatRow = 256;
constexpr std::int64_t kLongestIntegerRow = 1024;
constexpr std::int64_t kChunkLength = 128;
constexpr double kOperationsPerScanTerm = 30;

DataType total_type(DataType type) {
  if (kFloats.contains(type)) return DataType::Float;
  return size_of(type) == 8 ? DataType::Uint64 : DataType::Uint32;
}

struct ScanStage {
  RowView x;
  RowView y;
  std::optional<RowView> carries;
  bool exclusive = false;
  bool only_totals = false;
};

class ScanPlanner {
 public:
  ScanPlanner(DataType type, const GpuLimits& limits)
      : name_(fmt::format("cumsum_{}", type)), limits_(limits) {}

  void scan(const RowView& x, const RowView& y, bool exclusive) {
    const std::int64_t longest = kFloats.contains(x.type()) ? kLongestFloatRow : kLongestIntegerRow;
    const RowWork work{x.rows(), x.length(), x.prefers_across(),
                       std::min({x.length() <= longest ? longest : kChunkLength,
                                 x.bindable_terms(limits_), y.bindable_terms(limits_)})};
    if (work.chunks() == 1) return add_pass(work, {x, y, std::nullopt, exclusive});
    const RowView totals = reserve_totals(work, total_type(x.type()));
    const RowView carries = reserve_totals(work, total_type(x.type()));
    add_pass(work, {x, y, totals, false, true});
    scan(totals, carries, true);
    add_pass(work, {x, y, carries, exclusive});
  }

  PassPlan take() && { return std::move(plan_); }

 private:
  // Lines across rows want those to lie together, unless a row of totals could then not be bound.
  RowView reserve_totals(const RowWork& work, DataType type) {
    Operand totals = reserve(plan_, {type, {work.rows, work.chunks()}});
    if (work.is_across && totals.view.size() <= bindable_elements(type, limits_)) {
      totals.view.strides = {1, work.rows};
    }
    return {totals, 1};
  }

  void add_pass(const RowWork& work, const ScanStage& stage) {
    const DataType type = stage.x.type();
    const bool is_float = kFloats.contains(type);
    Shader shader{
        name_,
        fmt::format("#include \"scan/scan.shader\" bytes={} total_bytes={} is_float={:d} type={}\n",
                    size_of(type), size_of(total_type(type)), is_float,
                    is_float ? float_suffix(type) : "none"),
        {"x", "y", "carries"}};
    const auto describe = [&](ShaderLaunch& launch, const RowPart& part) {
      stage.x.add_to(launch, "x", part.rows, part.terms);
      stage.y.add_to(launch, "y", part.rows, part.terms);
      // With no carries, another buffer is bound in their place.
      stage.carries.value_or(stage.y).add_to(launch, "carries", part.rows, part.chunks);
      launch.parameters.add("has_carries", stage.carries && !stage.only_totals);
      launch.parameters.add("only_totals", stage.only_totals);
      launch.parameters.add("is_exclusive", stage.exclusive);
    };
    plan_.passes.push_back(work.make(std::move(shader), kOperationsPerScanTerm, describe, limits_));
  }

  std::string name_;
  const GpuLimits& limits_;
  PassPlan plan_;
};

}  // namespace

PassPlan prepare(const ScanPrimitive& scan, const KernelSpec& spec, const GpuLimits& limits) {
  ScanPlanner planner(spec.output.type, limits);
  planner.scan({{0, spec.inputs[0]}, 1}, {{kOutputSlot, spec.output}, 1}, scan.exclusive);
  return std::move(planner).take();
}

}  // namespace tercet::shaders
