// A context and the queues that a driver uses in it: Tercet's own, or the application's.
#pragma once

#include <cstddef>

#include "cl/devices.hpp"

namespace tercet::opencl {

class Queues {
 public:
  explicit Queues(const FoundDevice& device);
  /// Everything goes through the application's `queue`. Throws unless it is an in-order queue of
  /// `context`.
  Queues(const FoundDevice& device, cl_context context, cl_command_queue queue);

  bool are_callers() const { return are_callers_; }
  cl_context context() const { return context_.get(); }
  /// A queue of their own lets transfers pass kernels that use other buffers.
  cl_command_queue for_transfers() const { return transfers_.get(); }

  bool can_profile();
  /// The queue for `commands` commands that must follow all earlier kernels. They may be profiled
  /// only after can_profile() has said so.
  cl_command_queue for_kernels(bool is_profiled, std::size_t commands);

  void drain() const noexcept { cl_.clFinish(current_); }

 private:
  Handle<cl_command_queue> create_queue(cl_command_queue_properties properties) const;

  Api cl_;
  cl_device_id device_;
  bool are_callers_ = false;
  bool callers_profiles_ = false;
  bool has_tried_profiling_ = false;
  Handle<cl_context> context_;
  Handle<cl_command_queue> kernels_;
  Handle<cl_command_queue> transfers_;
  Handle<cl_command_queue> profiled_;  // Made on first use, since profiling slows every command.
  cl_command_queue current_;           // The one that may have unfinished kernels.
};

}  // namespace tercet::opencl
