// An operator's launches, prepared for one device.
#pragma once

#include <span>
#include <vector>

#include "core/backend.hpp"
#include "core/operators/definition.hpp"

namespace tercet {

/// The reason, if `backend` cannot run the operator that was lowered to `launches`.
Status device_support(const Backend& backend, std::span<const View> inputs, const View& output,
                      const Launches& launches);

class PreparedOperator {
 public:
  struct Part {
    Routine routine;
    std::vector<int> sources;
  };

  /// Throws if the back end does not support the launches.
  PreparedOperator(BackendPtr backend, Launches launches);

  Backend& backend() const { return *backend_; }
  std::span<const Part> parts() const { return parts_; }

  /// Picks a part's buffers from the operator's, and gives it a workspace.
  Bindings bind(const Part& part, std::span<const BufferPtr> inputs, const BufferPtr& output) const;

  /// Runs every kernel, on the device's threads. Safe to call from several threads.
  void run(std::span<const BufferPtr> inputs, const BufferPtr& output) const;

 private:
  BackendPtr backend_;
  std::vector<Part> parts_;
};

}  // namespace tercet
