#include "core/base/file_snapshot.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

#include "core/base/forks.hpp"

namespace tercet {
namespace {

// Not /tmp, which is often memory.
const char* snapshot_folder() {
  const char* const named = secure_getenv("TMPDIR");
  return named != nullptr && *named != '\0' ? named : "/var/tmp";
}

// It takes at most half of the free space. Passing the process's limit would raise SIGXFSZ.
bool has_room_for(const FileDescriptor& file, std::size_t bytes) {
  struct statvfs disk {};
  rlimit largest{};
  return fstatvfs(file.number, &disk) == 0 && bytes <= disk.f_bavail * disk.f_frsize / 2 &&
         getrlimit(RLIMIT_FSIZE, &largest) == 0 && bytes <= largest.rlim_cur;
}

// `fill` says whether it wrote them all.
template <class Fill>
std::shared_ptr<FileSnapshot> snapshot_by(std::size_t bytes, const Fill& fill) {
  const FileDescriptor copy(open(snapshot_folder(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
  if (!has_room_for(copy, bytes) || !fill(copy)) return nullptr;
  void* const start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, copy.number, 0);
  if (start == MAP_FAILED) return nullptr;
  return std::make_shared<FileSnapshot>(static_cast<char*>(start), bytes);
}

class MappedBuffer : public Buffer {
 public:
  MappedBuffer(std::shared_ptr<const FileSnapshot> file, std::string_view part)
      : Buffer(part.size(), reinterpret_cast<std::byte*>(const_cast<char*>(part.data()))),
        file_(std::move(file)) {}

  void set_aside() const override { file_->evict(bytes()); }

 protected:
  std::string_view bytes() const { return {reinterpret_cast<const char*>(host_data()), size()}; }

  std::shared_ptr<const FileSnapshot> file_;
};

// Protobuf aligns nothing, so most float32 weights within a model's own file are such.
class UnalignedBuffer final : public MappedBuffer {
 public:
  using MappedBuffer::MappedBuffer;

  void set_aside() const override {
    MappedBuffer::set_aside();
    BufferPtr released;  // After the lock.
    const std::scoped_lock lock(fork_safe_mutex());
    if (!is_kept_for_good_) released = std::exchange(kept_, nullptr);
  }

  BufferPtr aligned_copy(bool for_good) const override {
    BufferPtr known = keep(nullptr, for_good);
    return known ? known : keep(copied(), for_good);
  }

 private:
  // The copy that is in use, or else `fresh`.
  BufferPtr keep(const BufferPtr& fresh, bool for_good) const {
    const std::scoped_lock lock(fork_safe_mutex());
    kept_ = latest_.lock();
    if (!kept_) latest_ = kept_ = fresh;
    is_kept_for_good_ = is_kept_for_good_ || for_good;
    return kept_;
  }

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

  mutable BufferPtr kept_;
  mutable std::weak_ptr<Buffer> latest_;  // A plan may still hold one that was set aside.
  mutable bool is_kept_for_good_ = false;
};

}  // namespace

BufferPtr buffer_within(std::shared_ptr<const FileSnapshot> file, std::string_view part,
                        std::size_t alignment) {
  if (reinterpret_cast<std::uintptr_t>(part.data()) % alignment != 0)
    return std::make_shared<UnalignedBuffer>(std::move(file), part);
  return std::make_shared<MappedBuffer>(std::move(file), part);
}

std::shared_ptr<FileSnapshot> FileSnapshot::of(const InputFile& file, std::size_t offset,
                                               std::size_t bytes) {
  return snapshot_by(bytes, [&](const FileDescriptor& to) { return file.copy(offset, bytes, to); });
}

std::shared_ptr<FileSnapshot> FileSnapshot::of(std::span<const std::byte> bytes) {
  return snapshot_by(bytes.size(), [&](const FileDescriptor& to) {
    for (auto rest = bytes; !rest.empty();) {
      const ssize_t count = TEMP_FAILURE_RETRY(write(to.number, rest.data(), rest.size()));
      if (count <= 0) return false;
      rest = rest.subspan(count);
    }
    return true;
  });
}

FileSnapshot::~FileSnapshot() { munmap(data_, size_); }

void FileSnapshot::evict(std::string_view part) const {
  if (part.empty()) return;
  const auto begin = static_cast<std::size_t>(part.data() - data_);
  const std::size_t into_page = begin % static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  madvise(data_ + (begin - into_page), into_page + part.size(), MADV_DONTNEED);
}

}  // namespace tercet
