// An application with a GPU context, a queue and a buffer of its own.
#pragma once

#include <memory>
#include <vector>

#include "tercet/tercet.hpp"

namespace tercet::testing {

class Application {
 public:
  static constexpr std::size_t kFloats = 18;  // So that the last 16-byte block is not whole.

  virtual ~Application() = default;

  virtual Device adopt() const = 0;
  /// A tensor over the buffer.
  virtual Tensor wrap(const Device& device, const TensorInfo& info, const Dims& strides,
                      std::size_t offset) const = 0;
  virtual void submit(const Device& device) const = 0;

  /// These use the application's own queue and handle. write() does not wait.
  virtual void write(const std::vector<float>& values) = 0;
  virtual std::vector<float> read() = 0;
};

std::unique_ptr<Application> start_opencl_application();
std::unique_ptr<Application> start_vulkan_application();

}  // namespace tercet::testing
