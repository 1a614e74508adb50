#if TERCET_OPENCL

#include "api/interop.hpp"
#include "cl/opencl_driver.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/handles.hpp"
#include "tercet/opencl.hpp"

namespace tercet::opencl {

Device adopt(cl_context context, cl_command_queue queue) {
  return in_context([] { return "opencl::adopt"; },
                    [&] { return device_over(adopt_opencl_queue(context, queue)); });
}

Tensor wrap(const Device& device, cl_mem buffer, const TensorInfo& info, const Dims& byte_strides,
            std::size_t offset) {
  const auto make = [&] {
    return tensor_over(device, DeviceKind::OpenCl, describe_opencl_buffer(buffer), info,
                       byte_strides, offset);
  };
  return in_context([] { return "opencl::wrap"; }, make);
}

void submit(const Device& device) { Internal::backend(device)->flush(); }

}  // namespace tercet::opencl

#endif
