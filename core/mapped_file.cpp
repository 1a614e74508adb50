#include "core/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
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

}  // namespace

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
