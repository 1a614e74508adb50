#include "core/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>
#include <system_error>

#include "core/fail.hpp"

namespace tercet {
namespace {

struct Descriptor {
  ~Descriptor() {
    if (number >= 0) close(number);
  }

  int number;
};

[[noreturn]] void fail_to_read(int error) {
  fail(error == ENOMEM ? ErrorCode::OutOfMemory : ErrorCode::InvalidFile, "cannot read it: {}",
       std::generic_category().message(error));
}

class MappedBuffer : public Buffer {
 public:
  MappedBuffer(std::shared_ptr<const MappedFile> file, std::string_view part)
      : Buffer(part.size(), reinterpret_cast<std::byte*>(const_cast<char*>(part.data()))),
        file_(std::move(file)) {}

  void set_aside() const override { file_->evict(bytes()); }

 protected:
  std::string_view bytes() const { return {reinterpret_cast<const char*>(host_data()), size()}; }

  std::shared_ptr<const MappedFile> file_;
};

// Protobuf aligns nothing, so most float32 weights within a model's own file are such.
class UnalignedBuffer final : public MappedBuffer {
 public:
  using MappedBuffer::MappedBuffer;

  void set_aside() const override {
    MappedBuffer::set_aside();
    const std::scoped_lock lock(mutex_);
    if (!is_kept_for_good_) kept_ = nullptr;
  }

  BufferPtr aligned_copy(bool for_good) const override {
    const std::scoped_lock lock(mutex_);
    kept_ = latest_.lock();
    if (!kept_) latest_ = kept_ = copied();
    is_kept_for_good_ = is_kept_for_good_ || for_good;
    return kept_;
  }

 private:
  // Piece by piece, so that the file's pages and their copy are never all resident at once.
  BufferPtr copied() const {
    constexpr std::size_t kPiece = std::size_t{4} << 20;
    BufferPtr copy = allocate_host(size());
    for (std::size_t done = 0; done < size(); done += kPiece) {
      const std::string_view piece = bytes().substr(done, kPiece);
      std::memcpy(copy->host_data() + done, piece.data(), piece.size());
      file_->evict(piece);
    }
    return copy;
  }

  mutable std::mutex mutex_;
  mutable BufferPtr kept_;
  mutable std::weak_ptr<Buffer> latest_;  // A plan may still hold one that was set aside.
  mutable bool is_kept_for_good_ = false;
};

}  // namespace

BufferPtr buffer_within(std::shared_ptr<const MappedFile> file, std::string_view part,
                        std::size_t alignment) {
  if (reinterpret_cast<std::uintptr_t>(part.data()) % alignment != 0)
    return std::make_shared<UnalignedBuffer>(std::move(file), part);
  return std::make_shared<MappedBuffer>(std::move(file), part);
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  // Opening a pipe would otherwise wait for its writer.
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status {};
  if (file.number < 0 || fstat(file.number, &status) != 0) fail_to_read(errno);
  if (S_ISDIR(status.st_mode)) fail_to_read(EISDIR);
  if (!S_ISREG(status.st_mode)) fail(ErrorCode::InvalidFile, "it is not a regular file");
  if (status.st_size == 0) return;
  size_ = static_cast<std::size_t>(status.st_size);
  void* const start = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (start == MAP_FAILED) fail_to_read(errno);
  data_ = static_cast<char*>(start);
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) munmap(data_, size_);
}

void MappedFile::evict(std::string_view part) const {
  if (part.empty()) return;
  const auto begin = static_cast<std::size_t>(part.data() - data_);
  const std::size_t into_page = begin % static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  madvise(data_ + (begin - into_page), into_page + part.size(), MADV_DONTNEED);
}

}  // namespace tercet
