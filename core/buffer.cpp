#include "core/buffer.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string>

#include "core/constant_budget.hpp"
#include "core/fail.hpp"
#include "core/trace/recorder.hpp"

namespace tercet {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

// The system may promise more than it has, and then kill the process that uses it.
bool could_fit(std::size_t bytes) {
  struct sysinfo system {};
  return sysinfo(&system) != 0 || bytes / system.mem_unit <= system.totalram + system.totalswap;
}

std::byte* allocate_aligned(std::size_t bytes) {
  ConstantBudget::charge(bytes);
  // Faulting in a large tensor by small pages takes longer than most kernels that fill it.
  const bool is_large = bytes >= 2 * kHugePage;
  void* memory = nullptr;
  if ((is_large && !could_fit(bytes)) ||
      posix_memalign(&memory, is_large ? kHugePage : kHostAlignment,
                     std::max<std::size_t>(bytes, 1)) != 0) {
    fail(ErrorCode::OutOfMemory, "cpu: cannot allocate {} bytes", bytes);
  }
  if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<std::byte*>(memory);
}

class HostBuffer : public Buffer {
 public:
  explicit HostBuffer(std::size_t bytes)
      : Buffer(bytes, allocate_aligned(bytes)), charge_(trace::Memory::Host, bytes) {}
  ~HostBuffer() override { std::free(host_data()); }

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
