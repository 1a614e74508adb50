// A file's bytes, read from disk only as they are touched.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "core/buffer.hpp"

namespace tercet {

/// Read-only. The file may be removed or replaced meanwhile, but not rewritten in place.
class MappedFile {
 public:
  /// Errors leave out the path, which the caller adds.
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {data_, size_}; }

  /// Gives back the memory behind a part of bytes(), which stays readable.
  void evict(std::string_view part) const;

 private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
};

/// A read-only buffer over a part of the file's bytes, whose elements need this alignment.
BufferPtr buffer_within(std::shared_ptr<const MappedFile> file, std::string_view part,
                        std::size_t alignment);

}  // namespace tercet
