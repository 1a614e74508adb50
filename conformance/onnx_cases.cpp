#include "conformance/onnx_cases.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "conformance/array.hpp"
#include "core/base/fail.hpp"
#include "core/kernels/fast_math.hpp"
#include "core/tensor/container.hpp"
#include "core/tensor/types.hpp"
#include "files/tensor_files.hpp"
#include "tercet/files.hpp"

namespace tercet::conformance {
namespace {

namespace fs = std::filesystem;

// This case of ONNX's shares its data with the operator that it expands, which gives +0 where the
// expanded graph negates a zero. ONNX's own evaluator gives -0 for it too.
constexpr std::string_view kCaseWithWrongZero =
    "test_nllloss_NCd1d2d3_none_no_weight_negative_ii_expanded";

bool is_close(double got, double expected, Tolerance tolerance) {
  if (std::isnan(expected)) return std::isnan(got);
  if (got == expected)
    return !tolerance.signed_zeros || std::signbit(got) == std::signbit(expected);
  return std::isfinite(expected) &&
         std::abs(got - expected) <= tolerance.absolute + tolerance.relative * std::abs(expected);
}

// The arrays hold parts in place of complex numbers.
bool agrees(const Array& got, const Array& expected, std::int64_t index, Tolerance tolerance) {
  if (got.type() == DataType::String) return got.text(index) == expected.text(index);
  return (kFloats | kNarrowFloats).contains(got.type())
             ? is_close(got.real(index), expected.real(index), tolerance)
             : got.integer(index) == expected.integer(index);
}

std::vector<fs::path> numbered_files(const fs::path& folder, std::string_view stem) {
  std::vector<fs::path> files;
  while (true) {
    fs::path file = folder / fmt::format("{}_{}.pb", stem, files.size());
    if (!fs::exists(file)) return files;
    files.push_back(std::move(file));
  }
}

std::string difference_of_containers(const Tensor& got, const Tensor& expected,
                                     Tolerance tolerance) {
  const std::span<const Tensor> ours = tensors_in(got);
  const std::span<const Tensor> theirs = tensors_in(expected);
  if (kind_of(got) != kind_of(expected))
    return fmt::format("got {}, expected {}", kind_of(got), kind_of(expected));
  if (ours.size() != theirs.size())
    return fmt::format("got {} items, expected {}", ours.size(), theirs.size());
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const std::string difference = describe_difference(ours[i], theirs[i], tolerance);
    if (!difference.empty()) return fmt::format("item {}: {}", i, difference);
  }
  return {};
}

std::string check_data_set(const Session& session, const fs::path& set, Tolerance tolerance) {
  const std::vector<fs::path> files = numbered_files(set, "output");
  const std::vector<ValueInfo>& outputs = session.graph().outputs();
  if (files.size() != outputs.size()) {
    fail(ErrorCode::InvalidFile, "{} has {} outputs, but the model has {}",
         escape(set.filename().string()), files.size(), outputs.size());
  }
  std::vector<NamedTensor> inputs;
  add_data_set(set, session.graph(), inputs);
  const std::vector<Tensor> got = session.run(inputs);
  for (std::size_t i = 0; i < got.size(); ++i) {
    ValueInfo declared = outputs[i];
    declared.is_sequence |= got[i].is_sequence();
    declared.is_optional |= got[i].is_none();
    const std::string difference =
        describe_difference(got[i], load_named_tensor(files[i], declared).tensor, tolerance);
    if (difference.empty()) continue;
    return fmt::format("{}, output {}: {}", escape(set.filename().string()), quote(outputs[i].name),
                       difference);
  }
  return {};
}

OnnxResult run_data_sets(const fs::path& folder, SessionOptions options, Tolerance tolerance) {
  options.strict = false;  // A fallback is an outcome of its own.
  const Session session(load_onnx(folder / "model.onnx"), options);
  const std::int64_t dispatches_before = session.device().counters().dispatches;
  for (const fs::path& set : data_sets_of(folder)) {
    std::string difference = check_data_set(session, set, tolerance);
    for (const std::string& warning : session.warnings()) {
      if (!warning.ends_with(kOverflowWarning)) return {OnnxResult::Outcome::DeviceFailed, warning};
    }
    if (!difference.empty()) return {OnnxResult::Outcome::Failed, std::move(difference)};
  }
  const std::int64_t dispatches = session.device().counters().dispatches - dispatches_before;
  const std::vector<NodeFinding> fallbacks = session.fallbacks();
  if (fallbacks.empty()) return {OnnxResult::Outcome::Passed, "", dispatches};
  return {OnnxResult::Outcome::FellBack,
          fmt::format("{}: {}", fallbacks[0].op, fallbacks[0].reason), dispatches};
}

OnnxResult::Outcome outcome_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::Unsupported: return OnnxResult::Outcome::Unsupported;
    case ErrorCode::ResultsDiffer: return OnnxResult::Outcome::Failed;
    case ErrorCode::InvalidArgument:
    case ErrorCode::InvalidType:
    case ErrorCode::InvalidFile: return OnnxResult::Outcome::BadFile;
    default: return OnnxResult::Outcome::DeviceFailed;
  }
}

}  // namespace

std::vector<OnnxCase> find_onnx_cases(const fs::path& root) {
  if (!fs::is_directory(root))
    fail(ErrorCode::InvalidFile, "{} is not a folder", quote(root.string()));
  if (fs::exists(root / "model.onnx")) return {{fs::canonical(root).filename().string(), root}};
  std::vector<OnnxCase> cases;
  for (fs::recursive_directory_iterator entry(root), end; entry != end; ++entry) {
    if (!entry->is_directory() || !fs::exists(entry->path() / "model.onnx")) continue;
    cases.push_back({entry->path().lexically_relative(root).string(), entry->path()});
    entry.disable_recursion_pending();
  }
  std::sort(cases.begin(), cases.end(),
            [](const auto& a, const auto& b) { return a.name < b.name; });
  return cases;
}

std::vector<fs::path> data_sets_of(const fs::path& folder) {
  std::vector<fs::path> sets;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with("test_data_set_"))
      sets.push_back(entry.path());
  }
  if (sets.empty()) fail(ErrorCode::InvalidFile, "it has no test_data_set_N folder");
  std::sort(sets.begin(), sets.end());
  return sets;
}

std::vector<Tensor> load_numbered(const fs::path& folder, std::string_view stem) {
  std::vector<Tensor> tensors;
  std::ranges::transform(numbered_files(folder, stem), std::back_inserter(tensors), load_tensor);
  return tensors;
}

void add_data_set(const fs::path& folder, const Graph& graph, std::vector<NamedTensor>& inputs) {
  const std::vector<ValueInfo>& required = graph.inputs();
  const std::vector<ValueInfo>& weights = graph.overridable_weights();
  std::set<std::string> given;
  for (const NamedTensor& input : inputs) given.insert(input.name);
  std::size_t position = 0;  // Of the next file that does not name a weight.
  for (int number = 0;; ++number) {
    const fs::path file = folder / fmt::format("input_{}.pb", number);
    const bool is_required = position < required.size();
    const bool may_be_weight = !weights.empty() && fs::exists(file);
    if (!may_be_weight) {
      if (!is_required) return;
      if (given.contains(required[position].name)) {
        ++position;
        continue;
      }
    }
    NamedTensor input = load_named_tensor(file, is_required ? required[position] : ValueInfo());
    if (std::ranges::find(weights, input.name, &ValueInfo::name) == weights.end()) {
      if (!is_required && (!input.name.empty() || position >= required.size() + weights.size()))
        return;
      input.name = (is_required ? required[position] : weights[position - required.size()]).name;
      ++position;
    }
    if (!given.contains(input.name)) inputs.push_back(std::move(input));
  }
}

std::string describe_difference(const Tensor& got, const Tensor& expected, Tolerance tolerance) {
  if (is_container(got) || is_container(expected))
    return difference_of_containers(got, expected, tolerance);
  if (got.info() != expected.info())
    return fmt::format("got {}, expected {}", got.info(), expected.info());
  const Array ours(got);
  const Array theirs(expected);
  const Array our_parts = ours.parts();
  const Array their_parts = theirs.parts();
  const bool is_complex = kComplex.contains(ours.type());
  const auto part_agrees = [&](std::int64_t i) {
    return agrees(our_parts, their_parts, i, tolerance);
  };
  std::int64_t misses = 0;
  std::int64_t first = 0;
  for (std::int64_t i = 0; i < ours.size(); ++i) {
    const bool is_right =
        is_complex ? part_agrees(2 * i) && part_agrees(2 * i + 1) : part_agrees(i);
    if (!is_right && misses++ == 0) first = i;
  }
  if (misses == 0) return {};
  return fmt::format("{} of {} elements differ; element {} is {}, expected {}", misses, ours.size(),
                     first, ours.describe(first), theirs.describe(first));
}

OnnxResult run_onnx_case(const OnnxCase& onnx_case, const SessionOptions& options,
                         Tolerance tolerance) {
  if (onnx_case.name.ends_with(kCaseWithWrongZero)) tolerance.signed_zeros = false;
  try {
    return run_data_sets(onnx_case.folder, options, tolerance);
  } catch (const Error& error) {
    return {outcome_of(error.code()), error.what()};
  }
}

}  // namespace tercet::conformance
