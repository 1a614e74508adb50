// Memory on a device.
#pragma once

#include <cstddef>
#include <memory>

namespace tercet {

/// Every GPU buffer is a whole, non-zero number of these, so that 128-bit accesses stay inside it.
inline constexpr std::size_t kGpuBufferPadding = 16;

/// The most that a GPU may ask of a binding's offset.
inline constexpr std::size_t kGpuOffsetAlignment = 256;

/// Of host buffers that the library allocates, and of a kernel's scratch memory.
inline constexpr std::size_t kHostAlignment = 64;

class BufferSlice;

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

  /// Null if it has memory of its own.
  virtual const BufferSlice* as_slice() const { return nullptr; }

 protected:
  explicit Buffer(std::size_t size, std::byte* host_data = nullptr)
      : size_(size), host_data_(host_data) {}

 private:
  friend class BufferSlice;

  std::size_t size_;
  std::byte* host_data_;
};

using BufferPtr = std::shared_ptr<Buffer>;

/// A part of an arena, as a kernel's binding. So a routine does not depend on where its operands
/// lie. It may be moved once the kernel's run() has returned: queued work holds the arena itself.
class BufferSlice final : public Buffer {
 public:
  BufferSlice() : Buffer(0) {}

  /// `offset` is a multiple of kHostAlignment, or of kGpuOffsetAlignment. `whole` is not copied.
  void move_to(const BufferPtr& whole, std::size_t offset, std::size_t bytes) {
    whole_ = &whole;
    offset_ = offset;
    size_ = bytes;
    host_data_ = whole->host_data() != nullptr ? whole->host_data() + offset : nullptr;
  }

  const BufferSlice* as_slice() const override { return this; }
  const BufferPtr& whole() const { return *whole_; }
  std::size_t offset() const { return offset_; }

 private:
  const BufferPtr* whole_ = nullptr;
  std::size_t offset_ = 0;
};

/// The buffer that has the memory.
inline const BufferPtr& whole_of(const BufferPtr& buffer) {
  const BufferSlice* slice = buffer->as_slice();
  return slice != nullptr ? slice->whole() : buffer;
}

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
