// A private copy of a file's bytes, which takes memory only where it is being read.
//
// Mapping the file itself would let a later write change a model's weights, or end the process with
// SIGBUS. A copy in memory would hold each weight twice, since plans need the original of what they
// have packed. So the copy is a temporary file without a name, which the system removes when the
// last mapping ends, even after a crash.
#pragma once

#include <memory>
#include <string_view>

#include "core/base/input_file.hpp"
#include "core/tensor/buffer.hpp"

namespace tercet {

class FileSnapshot {
 public:
  /// Of `bytes` bytes from `offset` on. Null if $TMPDIR, or else /var/tmp, has no room for it.
  static std::shared_ptr<FileSnapshot> of(const InputFile& file, std::size_t offset,
                                          std::size_t bytes);
  /// The same for bytes in memory.
  static std::shared_ptr<FileSnapshot> of(std::span<const std::byte> bytes);

  /// Takes over a mapping.
  FileSnapshot(char* data, std::size_t size) : data_(data), size_(size) {}
  FileSnapshot(const FileSnapshot&) = delete;
  FileSnapshot& operator=(const FileSnapshot&) = delete;
  ~FileSnapshot();

  std::string_view bytes() const { return {data_, size_}; }

  /// Gives back the memory behind a part of bytes(), which stays readable.
  void evict(std::string_view part) const;

 private:
  char* data_;
  std::size_t size_;
};

/// A read-only buffer over a part of the snapshot's bytes, whose elements need this alignment.
BufferPtr buffer_within(std::shared_ptr<const FileSnapshot> file, std::string_view part,
                        std::size_t alignment);

}  // namespace tercet
