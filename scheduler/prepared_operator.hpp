// An operator's launches, prepared for one device.
#pragma once

#include <span>
#include <vector>

#include "core/backend.hpp"
#include "core/operators/definition.hpp"
#include "core/trace/recorder.hpp"

namespace tercet {

/// The reason, if `backend` cannot run the operator that was lowered to `launches`.
Status device_support(const Backend& backend, std::span<const View> inputs, const View& output,
                      const Launches& launches);

/// What a kernel stands for, in the trace. Empty for a direct call.
struct Provenance {
  const GraphState* graph = nullptr;  ///< It must outlive the operator.
  std::vector<int> nodes{};           ///< All that is fused into it.
  std::string reason{};               ///< Why it runs on its device.
};

class PreparedOperator {
 public:
  struct Part {
    Routine routine;
    std::vector<int> sources;
    KernelSpec spec;
    mutable std::vector<trace::LabelPtr> labels{};  ///< Per kernel, once it has been traced.
  };

  /// Throws if the back end does not support the launches.
  PreparedOperator(BackendPtr backend, Launches launches, Provenance provenance = {});

  Backend& backend() const { return *backend_; }
  const Provenance& provenance() const { return provenance_; }
  std::span<const Part> parts() const { return parts_; }
  /// Enough for any part.
  std::size_t workspace_bytes() const;

  /// Picks a part's buffers from the operator's, and gives it a workspace.
  Bindings bind(const Part& part, std::span<const BufferPtr> inputs, const BufferPtr& output) const;

  /// Runs every kernel, on the device's threads. Safe to call from several threads.
  void run(std::span<const BufferPtr> inputs, const BufferPtr& output) const;
  /// The same for one part, whose buffers the caller has picked.
  void run(const Part& part, const Bindings& bindings) const;

  /// Puts one run of a part's kernel in the trace, if that is on, for as long as the result lives.
  /// `share` is how much of the kernel's window runs.
  trace::Span traced(const Part& part, std::size_t kernel, double share = 1) const;

 private:
  trace::LabelPtr label_of(const Part& part, std::size_t kernel) const;

  BackendPtr backend_;
  std::vector<Part> parts_;
  Provenance provenance_;
};

}  // namespace tercet
