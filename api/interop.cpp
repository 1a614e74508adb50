#include "api/interop.hpp"

#if TERCET_OPENCL || TERCET_VULKAN

#include <utility>

#include "core/base/fail.hpp"
#include "core/tensor/handles.hpp"
#include "core/tensor/types.hpp"
#include "shaders/gpu_backend.hpp"

namespace tercet {
namespace {

View view_within(std::uint64_t buffer_bytes, const TensorInfo& info, const Dims& strides,
                 std::size_t offset) {
  View view = view_of_callers(info, strides);
  const std::size_t width = size_of(info.type);
  if (offset % width != 0) {
    reject("the offset is {}; it must be a multiple of {} bytes for {}", offset, width, info.type);
  }
  if (offset > buffer_bytes || std::cmp_greater(offset / width, kMaxElements)) {
    reject("the offset is {}, beyond the buffer's {} bytes or the limit of {} elements", offset,
           buffer_bytes, kMaxElements);
  }
  view.offset = static_cast<std::int64_t>(offset / width);
  const Footprint span = footprint(view);
  if (span.begin < 0) {
    reject("strides {} reach before the buffer's start from offset {}", strides, offset);
  }
  const std::uint64_t blocks = (span.end * width + kGpuBufferPadding - 1) / kGpuBufferPadding;
  if (blocks > buffer_bytes / kGpuBufferPadding) {
    reject("the buffer has {} bytes, but {} at offset {} needs {}, in whole blocks of {}",
           buffer_bytes, info, offset, blocks * kGpuBufferPadding, kGpuBufferPadding);
  }
  return view;
}

}  // namespace

Device device_over(std::unique_ptr<GpuDriver> driver) {
  return Internal::device(make_gpu_backend(std::move(driver)));
}

Tensor tensor_over(const Device& device, DeviceKind kind, const CallersBuffer& buffer,
                   const TensorInfo& info, const Dims& strides, std::size_t offset) {
  const View view = view_within(buffer.bytes, info, strides, offset);
  const BackendPtr& backend = Internal::backend(device);
  BufferPtr adopted = device.info().kind == kind ? adopt_buffer(*backend, buffer) : nullptr;
  if (!adopted) {
    reject("the device is {}; it must be one that this API's adopt() made", device.info().name);
  }
  return Internal::tensor({view, backend, std::move(adopted)});
}

}  // namespace tercet

#endif
