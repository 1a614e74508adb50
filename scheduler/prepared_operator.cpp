#include "scheduler/prepared_operator.hpp"

#include <algorithm>

#include "scheduler/threads/thread_pool.hpp"

namespace tercet {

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

PreparedOperator::PreparedOperator(BackendPtr backend, Launches launches, Provenance provenance)
    : backend_(std::move(backend)), provenance_(std::move(provenance)) {
  parts_.reserve(launches.size());
  for (Launch& launch : launches) {
    parts_.push_back({backend_->prepare(launch.spec), std::move(launch.sources)});
  }
}

Bindings PreparedOperator::bind(const Part& part, std::span<const BufferPtr> inputs,
                                const BufferPtr& output) const {
  Bindings bindings{{}, output, nullptr};
  bindings.inputs.reserve(part.sources.size());
  for (const int source : part.sources) bindings.inputs.push_back(inputs[source]);
  if (part.routine.workspace_bytes > 0) {
    bindings.workspace = backend_->allocate(part.routine.workspace_bytes);
  }
  return bindings;
}

void PreparedOperator::run(std::span<const BufferPtr> inputs, const BufferPtr& output) const {
  for (const Part& part : parts_) run(part, bind(part, inputs, output));
}

void PreparedOperator::run(const Part& part, const Bindings& bindings) const {
  for (const auto& kernel : part.routine.kernels)
    run_kernel(*kernel, bindings, backend_->info().threads);
}

std::size_t PreparedOperator::workspace_bytes() const {
  std::size_t bytes = 0;
  for (const Part& part : parts_) bytes = std::max(bytes, part.routine.workspace_bytes);
  return bytes;
}

}  // namespace tercet
