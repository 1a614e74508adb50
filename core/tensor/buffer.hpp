// Memory on a device.
#pragma once

#include <cstddef>
#include <memory>

namespace tercet {

/// Every GPU buffer is a whole, non-zero number of these, so that 128-bit accesses stay inside it.
inline constexpr std::size_t kGpuBufferPadding = 16;

/// Of host buffers that the library allocates, and of a kernel's scratch memory.
inline constexpr std::size_t kHostAlignment = 64;

class Buffer {
 public:
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  std::size_t size() const { return size_; }

  /// Null for GPU memory.
  std::byte* host_data() const { return host_data_; }

  /// Says that the contents will not be read for a while. A snapshot gives back its pages.
  virtual void set_aside() const {}

  /// Null if its elements are aligned, as all are but some of a FileSnapshot. Otherwise a copy for
  /// kernels to read, which it keeps until it is set aside or, with `for_good`, until it ends.
  virtual std::shared_ptr<Buffer> aligned_copy(bool /*for_good*/) const { return nullptr; }

 protected:
  explicit Buffer(std::size_t size, std::byte* host_data = nullptr)
      : size_(size), host_data_(host_data) {}

 private:
  std::size_t size_;
  std::byte* host_data_;
};

using BufferPtr = std::shared_ptr<Buffer>;

/// The buffer, or its aligned copy.
inline BufferPtr aligned(const BufferPtr& buffer) {
  BufferPtr copy = buffer->aligned_copy(false);
  return copy ? copy : buffer;
}

/// Uninitialised host memory, with no padding after it.
BufferPtr allocate_host(std::size_t bytes);

/// Memory that someone else allocated. It keeps `owner` alive.
BufferPtr borrow_host(std::byte* data, std::size_t bytes, std::shared_ptr<void> owner);

/// Host memory that holds `count` std::strings, which start empty.
BufferPtr allocate_strings(std::size_t count);

}  // namespace tercet
