#include "core/tensor/buffer.hpp"

#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>

#include "core/base/fail.hpp"
#include "core/base/fences.hpp"
#include "core/ir/constant_budget.hpp"
#include "core/tensor/large_blocks.hpp"
#include "core/trace/recorder.hpp"

namespace tercet {
namespace {

// Aligned by hand: posix_memalign splits each block, which took a third of a small operator's call.
class HostMemory {
 public:
  explicit HostMemory(std::size_t bytes) : bytes_(bytes) {
    ConstantBudget::charge(bytes);
    const bool is_large = bytes >= kLargeBlockBytes;
    block_ = is_large ? allocate_large_block(bytes)
                      : static_cast<std::byte*>(std::malloc(bytes + kHostAlignment));
    if (block_ == nullptr) fail(ErrorCode::OutOfMemory, "cpu: cannot allocate {} bytes", bytes);
    if (!is_large) fence_around(block_, bytes + kHostAlignment, first_byte(), bytes);
  }
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  ~HostMemory() {
    if (bytes_ >= kLargeBlockBytes) {
      release_large_block(block_, bytes_);
    } else {
      std::free(block_);
    }
  }

  std::byte* first_byte() const {
    return block_ + (0 - reinterpret_cast<std::uintptr_t>(block_)) % kHostAlignment;
  }

 private:
  std::size_t bytes_;
  std::byte* block_ = nullptr;
};

class HostBuffer : private HostMemory, public Buffer {
 public:
  explicit HostBuffer(std::size_t bytes)
      : HostMemory(bytes), Buffer(bytes, first_byte()), charge_(trace::Memory::Host, bytes) {}

 private:
  trace::MemoryCharge charge_;
};

class StringBuffer final : public HostBuffer {
 public:
  explicit StringBuffer(std::size_t count)
      : HostBuffer(count * sizeof(std::string)),
        strings_(reinterpret_cast<std::string*>(host_data()), count) {
    std::uninitialized_default_construct(strings_.begin(), strings_.end());
  }
  ~StringBuffer() override { std::destroy(strings_.begin(), strings_.end()); }

 private:
  std::span<std::string> strings_;
};

class BorrowedBuffer final : public Buffer {
 public:
  BorrowedBuffer(std::byte* data, std::size_t bytes, std::shared_ptr<void> owner)
      : Buffer(bytes, data), owner_(std::move(owner)) {}

 private:
  std::shared_ptr<void> owner_;
};

}  // namespace

BufferPtr allocate_host(std::size_t bytes) { return std::make_shared<HostBuffer>(bytes); }

BufferPtr borrow_host(std::byte* data, std::size_t bytes, std::shared_ptr<void> owner) {
  return std::make_shared<BorrowedBuffer>(data, bytes, std::move(owner));
}

BufferPtr allocate_strings(std::size_t count) { return std::make_shared<StringBuffer>(count); }

}  // namespace tercet
