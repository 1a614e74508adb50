// Running Tercet in an application's own OpenCL context, on its buffers. tercet.hpp leaves this
// out, since it needs the OpenCL headers and a build with TERCET_OPENCL.
//
// Who synchronises what:
// - Tercet puts all its commands on your queue, so they follow whatever you enqueued there before
//   the call. Work on your other queues is for you to wait for, and to unmap.
// - Tercet holds kernels back, to enqueue them in batches. Call submit() before you enqueue
//   anything that reads their outputs or overwrites their inputs. Device::finish() also waits.
#pragma once

#include <CL/cl.h>

#include <cstddef>

#include "tercet/device.hpp"
#include "tercet/tensor.hpp"

#pragma GCC visibility push(default)
namespace tercet::opencl {

/// A device that runs on `queue`, an in-order queue of `context`. It retains both. A trace has the
/// GPU's own times if the queue has CL_QUEUE_PROFILING_ENABLE; otherwise tracing waits for each
/// kernel.
Device adopt(cl_context context, cl_command_queue queue);

/// A tensor over `buffer`, which it retains, on a device from adopt(). It never copies, but throws
/// if the buffer cannot be used as it is. `offset` is that of the first element. It and
/// `byte_strides` are in bytes, and multiples of an element's size; empty strides mean contiguous
/// rows.
///
/// Kernels access memory in aligned blocks of 16 bytes, so the buffer must reach to the end of the
/// last element's block. It must not be CL_MEM_WRITE_ONLY, nor as an output CL_MEM_READ_ONLY.
/// Tercet takes different handles, such as sub-buffers, not to overlap.
Tensor wrap(const Device& device, cl_mem buffer, const TensorInfo& info,
            const Dims& byte_strides = {}, std::size_t offset = 0);

/// Enqueues and flushes all that was asked of `device`, without waiting for it.
void submit(const Device& device);

}  // namespace tercet::opencl
#pragma GCC visibility pop
