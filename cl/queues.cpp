#include "cl/queues.hpp"

#include <array>
#include <atomic>
#include <utility>

#include "core/base/fail.hpp"

namespace tercet::opencl {
namespace {

/// Arm's drivers r49 and r50 abort after about 320,000 (google-ai-edge/ml-drift,
/// inference_context.cc).
constexpr std::size_t kMaxProfiledCommands = 250'000;
std::atomic<std::size_t> profiled_commands{0};

Handle<cl_context> create_context(const FoundDevice& device) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
  return create("create a context", device.api.clCreateContext, device.api.clReleaseContext,
                properties.data(), 1, &device.id, nullptr, nullptr);
}

}  // namespace

Queues::Queues(const FoundDevice& device)
    : cl_(device.api),
      device_(device.id),
      context_(create_context(device)),
      kernels_(create_queue(0)),
      transfers_(create_queue(0)),
      current_(kernels_.get()) {}

Queues::Queues(const FoundDevice& device, cl_context context, cl_command_queue queue)
    : cl_(device.api), device_(device.id), are_callers_(true), current_(queue) {
  if (query_value<cl_context>(cl_.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) != context) {
    reject("the queue belongs to another context");
  }
  const auto properties = query_value<cl_command_queue_properties>(cl_.clGetCommandQueueInfo, queue,
                                                                   CL_QUEUE_PROPERTIES);
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    reject("the queue runs out of order; it must be an in-order queue");
  }
  callers_profiles_ = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  context_ = share(context, cl_.clRetainContext, cl_.clReleaseContext);
  kernels_ = share(queue, cl_.clRetainCommandQueue, cl_.clReleaseCommandQueue);
  transfers_ = share(queue, cl_.clRetainCommandQueue, cl_.clReleaseCommandQueue);
}

Handle<cl_command_queue> Queues::create_queue(cl_command_queue_properties properties) const {
  return create("create a queue", cl_.clCreateCommandQueue, cl_.clReleaseCommandQueue, context(),
                device_, properties);
}

// Rusticl refuses a profiling queue on older kernels of panfrost and panthor (api/queue.rs).
bool Queues::can_profile() {
  if (are_callers_) return callers_profiles_;
  if (!std::exchange(has_tried_profiling_, true)) {
    try {
      profiled_ = create_queue(CL_QUEUE_PROFILING_ENABLE);
    } catch (const Error&) {
      return false;
    }
  }
  return profiled_ && profiled_commands < kMaxProfiledCommands;
}

cl_command_queue Queues::for_kernels(bool is_profiled, std::size_t commands) {
  cl_command_queue wanted = kernels_.get();
  if (is_profiled && !are_callers_) {
    profiled_commands += commands;
    wanted = profiled_.get();
  }
  if (wanted != current_) check(cl_.clFinish(current_), "run kernels");
  current_ = wanted;
  return current_;
}

}  // namespace tercet::opencl
