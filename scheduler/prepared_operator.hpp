// An operator's launches, prepared for one device.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/backend.hpp"
#include "core/operators/definition.hpp"
#include "core/trace/recorder.hpp"

namespace tercet {

/// The reason, if `backend` cannot run the operator that was lowered to `launches`.
Status device_support(const Backend& backend, std::span<const View> inputs, const View& output,
                      const Launches& launches);

/// What a task of a session stands for, in the trace and in errors.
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
    /// Of each kernel, once it has been traced for a task. A direct call is the null task.
    mutable std::map<const Provenance*, std::vector<trace::LabelPtr>> labels{};
  };

  /// Throws if the back end does not support the launches. `reason` says why a direct call runs
  /// there, if that is not where its inputs are.
  PreparedOperator(BackendPtr backend, Launches launches, std::string reason = {});

  Backend& backend() const { return *backend_; }
  std::span<const Part> parts() const { return parts_; }
  /// Enough for any part.
  std::size_t workspace_bytes() const;

  /// Picks a part's buffers from the operator's, and gives it a workspace.
  Bindings bind(const Part& part, std::span<const BufferPtr> inputs, const BufferPtr& output) const;

  /// Runs every kernel, on the device's threads. Safe to call from several threads.
  void run(std::span<const BufferPtr> inputs, const BufferPtr& output) const;
  /// The same for one part, whose buffers the caller has picked.
  void run(const Part& part, const Bindings& bindings, const Provenance* task = nullptr) const;

  /// Puts one run of a part's kernel in the trace, if that is on, for as long as the result lives.
  /// `share` is how much of the kernel's window runs.
  trace::Span traced(const Part& part, std::size_t kernel, double share = 1,
                     const Provenance* task = nullptr) const;

 private:
  trace::LabelPtr label_of(const Part& part, std::size_t kernel, const Provenance* task) const;

  BackendPtr backend_;
  std::vector<Part> parts_;
  std::string reason_;
};

}  // namespace tercet
