#include "scheduler/prepared_operator.hpp"

#include <algorithm>
#include <mutex>

#include "core/base/forks.hpp"
#include "core/ir/graph.hpp"
#include "core/kernels/kernel_steps.hpp"
#include "scheduler/threads/thread_pool.hpp"
#include "scheduler/work.hpp"

namespace tercet {
namespace {

std::string shapes_of(const KernelSpec& spec) {
  std::string text;
  const auto append = [&](const std::vector<View>& inputs) {
    for (const View& input : inputs) text += (text.empty() ? "" : ", ") + to_string(input.info());
  };
  append(spec.load ? spec.load->inputs : spec.inputs);
  if (spec.store) append(spec.store->inputs);
  return text + (text.empty() ? "-> " : " -> ") + to_string(spec.output.info());
}

}  // namespace

Status device_support(const Backend& backend, std::span<const View> inputs, const View& output,
                      const Launches& launches) {
  const auto is_text = [](const View& view) { return view.type == DataType::String; };
  if (!backend.is_host() &&
      (is_text(output) || std::any_of(inputs.begin(), inputs.end(), is_text))) {
    return {ErrorCode::Unsupported, "strings live only on the CPU"};
  }
  for (const Launch& launch : launches) {
    if (Status status = backend.supports(launch.spec); !status) return status;
  }
  return {};
}

PreparedOperator::PreparedOperator(BackendPtr backend, Launches launches, std::string reason)
    : backend_(std::move(backend)), reason_(std::move(reason)) {
  parts_.reserve(launches.size());
  for (Launch& launch : launches) {
    parts_.push_back(
        {backend_->prepare(launch.spec), std::move(launch.sources), std::move(launch.spec)});
  }
}

Bindings PreparedOperator::bind(const Part& part, std::span<const BufferPtr> inputs,
                                const BufferPtr& output) const {
  Bindings bindings{{}, output, nullptr};
  bindings.inputs.reserve(part.sources.size());
  for (const int source : part.sources) bindings.inputs.push_back(aligned(inputs[source]));
  if (part.routine.workspace_bytes > 0) {
    bindings.workspace = backend_->allocate(part.routine.workspace_bytes);
  }
  return bindings;
}

void PreparedOperator::run(std::span<const BufferPtr> inputs, const BufferPtr& output) const {
  for (const Part& part : parts_) run(part, bind(part, inputs, output));
}

void PreparedOperator::run(const Part& part, const Bindings& bindings,
                           const Provenance* task) const {
  for (std::size_t kernel = 0; kernel < part.routine.kernels.size(); ++kernel) {
    const trace::Span span = traced(part, kernel, 1, task);
    run_kernel(*part.routine.kernels[kernel], bindings, backend_->info().threads);
  }
}

trace::Span PreparedOperator::traced(const Part& part, std::size_t kernel, double share,
                                     const Provenance* task) const {
  if (!trace::is_on()) return {trace::Category::Kernel, nullptr};
  // A GPU's back end records the kernel itself, once it knows the times.
  return {backend_->is_host() ? trace::Category::Kernel : trace::Category::Submit,
          label_of(part, kernel, task), share};
}

trace::LabelPtr PreparedOperator::label_of(const Part& part, std::size_t kernel,
                                           const Provenance* task) const {
  const std::scoped_lock lock(fork_safe_mutex());  // One for all, so that an operator can move.
  std::vector<trace::LabelPtr>& labels = part.labels[task];
  labels.resize(part.routine.kernels.size());
  trace::LabelPtr& label = labels[kernel];
  if (label) return label;
  const Work work =
      kernel == 0 ? work_of(part.spec) : Work{static_cast<double>(part.routine.workspace_bytes), 0};
  const Provenance provenance = task != nullptr ? *task : Provenance{.reason = reason_};
  std::vector<std::string> nodes;
  nodes.reserve(provenance.nodes.size());
  for (const int node : provenance.nodes) nodes.push_back(provenance.graph->name_of(node));
  label = std::make_shared<const trace::Label>(trace::Label{
      .name = part.routine.kernels[kernel]->traits().name,
      .device = backend_->info().name,
      .bytes = work.bytes,
      .flops = work.flops,
      .nodes = std::move(nodes),
      .reason = provenance.reason.empty() ? "its inputs are on this device" : provenance.reason,
      .shapes = shapes_of(part.spec),
      .steps = name_of(steps_of(part.spec))});
  return label;
}

std::size_t PreparedOperator::workspace_bytes() const {
  std::size_t bytes = 0;
  for (const Part& part : parts_) bytes = std::max(bytes, part.routine.workspace_bytes);
  return bytes;
}

}  // namespace tercet
