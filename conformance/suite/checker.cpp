#include "conformance/suite/checker.hpp"

#include <algorithm>

#include "conformance/judge.hpp"
#include "conformance/staging.hpp"
#include "conformance/suite/enlarged.hpp"
#include "core/base/fail.hpp"
#include "core/operators/definition.hpp"
#include "tercet/kernel.hpp"

namespace tercet::conformance {
namespace {

std::int64_t programs_of(const Device& device) {
  const DeviceCounters counters = device.counters();
  return counters.compiles + counters.cache_hits;
}

bool has_empty_input(const Case& candidate) {
  return std::ranges::any_of(candidate.inputs,
                             [](const Input& each) { return each.info.shape.product() == 0; });
}

class Trial {
 public:
  Trial(const Case& checked, const Device& device)
      : case_(checked),
        device_(device),
        inputs_(checked.make_inputs()),
        judge_(checked.op, inputs_, checked.fast_math) {}

  Outcome run_on(const Device& device) const {
    return StagedCase(case_, inputs_, judge_.expected().values.info(), device).run();
  }

  // Empty if there is none.
  std::string large_fault(const Outcome& small) const {
    return case_.large_rows == 0 ? "" : enlarged_fault(case_, inputs_, small.values, device_);
  }

  // Likewise.
  std::string fault_in(const Outcome& outcome, CaseResult& result) const {
    const DeviceInfo& info = device_.info();
    const bool is_cpu = info.kind == DeviceKind::Cpu;
    const Verdict verdict = judge_.against_reference(outcome.values, info);
    if (const Expected& expected = judge_.expected(); expected.rule == Rule::Ulps) {
      result.allowed_ulps = is_cpu ? expected.ulps.cpu : expected.ulps.gpu;
      result.worst_ulps = result.allowed_ulps > 0 ? verdict.worst_ulps : 0;
    }
    if (!outcome.stray_write.empty()) return outcome.stray_write;
    if (!verdict.ok()) return "against the reference, " + verdict.failure;
    if (is_cpu) return {};
    const Verdict cross_check = judge_.against_cpu(outcome.values, run_on(Device()).values, info);
    return cross_check.ok() ? "" : "against the CPU, " + cross_check.failure;
  }

 private:
  const Case& case_;
  const Device& device_;
  std::vector<Array> inputs_;
  Judge judge_;
};

}  // namespace

std::int64_t fallback_calls(const Device& device) {
  std::int64_t calls = 0;
  for (const Fallback& fallback : device.fallbacks()) calls += fallback.calls;
  return calls;
}

CaseResult result_for(const Case& checked) {
  return {checked.name, std::string(name_of(checked.op)), std::string(to_string(checked.type()))};
}

CaseResult check_case(const Case& checked, const Device& device, int repeats) {
  CaseResult result = result_for(checked);
  const Status support = checked.large_rows == 0
                             ? validate_on(device, checked.op, checked.input_infos())
                             : enlarged_support(checked, device);
  if (!support) {
    result.standing = Standing::Unsupported;
    result.detail = support.message();
    return result;
  }
  const Trial trial(checked, device);
  const std::int64_t fallbacks = fallback_calls(device);
  const Outcome first = trial.run_on(device);
  result.detail = trial.fault_in(first, result);
  for (int run = 0; run < repeats && result.detail.empty(); ++run)
    result.detail = trial.large_fault(first);
  int strays = 0;
  for (int run = 1; run < repeats; ++run) {
    const Outcome again = trial.run_on(device);
    strays += again.values == first.values && again.stray_write == first.stray_write ? 0 : 1;
  }
  if (strays > 0) {
    result.detail = fmt::format("flaky: {} of {} runs differ from the first{}{}", strays, repeats,
                                result.detail.empty() ? "" : ", in which ", result.detail);
  }
  if (!result.detail.empty()) {
    result.standing = Standing::Failed;
  } else if (fallback_calls(device) > fallbacks) {
    result.standing = Standing::FellBack;
    result.detail = "a part of it ran on the CPU";
  }
  return result;
}

// Configuring a kernel compiles it and runs nothing. Other layouts, and work in place, use the same
// programs.
bool needs_new_program(const Case& candidate, const Device& device) {
  if (device.info().kind == DeviceKind::Cpu || candidate.layout != Layout::Strided ||
      candidate.output_spacing == Spacing::InPlace)
    return false;
  const std::vector<TensorInfo> infos = candidate.input_infos();
  if (!validate_on(device, candidate.op, infos)) return false;
  const StagedCase staged(candidate, {infos.begin(), infos.end()},
                          infer_output(candidate.op, infos), device);
  const std::int64_t before = programs_of(device);
  Tensor output = staged.output();
  configure(candidate.op, staged.inputs(), output);
  return programs_of(device) > before;
}

bool QuickSample::takes(const Case& candidate) {
  constexpr std::size_t kMaxQuickBytes = std::size_t{300} << 20;
  if (candidate.is_in_session) return true;
  if (candidate.large_rows != 0) return enlarged_bytes(candidate) <= kMaxQuickBytes;
  const auto* cast = std::get_if<Cast>(&candidate.op);
  const std::string kind =
      fmt::format("{} {} {} {}", name_of(candidate.op), candidate.type(), candidate.layout,
                  cast != nullptr ? cast->to : DataType::Undefined);
  if (!has_empty_input(candidate) && seen_.insert(kind).second) return true;
  return Random(fmt::format("{} {}", seed_, candidate.name)).one_in(8) ||
         needs_new_program(candidate, device_);
}

}  // namespace tercet::conformance
