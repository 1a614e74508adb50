// What the fuzz targets share. A tercet::Error is a fine outcome; any other ending is a finding.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <span>

#include "tercet/tercet.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace tercet::fuzz {

using Bytes = std::span<const std::uint8_t>;

/// Larger results are only slow.
inline constexpr std::int64_t kMostElements = 1 << 16;

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "it does not hold that %s\n", property);
  std::abort();
}

/// The readers take paths. The file is alone in its folder, so that a model names no other.
class InputFile {
 public:
  InputFile(Bytes bytes, const char* name)
      : folder_(std::filesystem::temp_directory_path() /
                ("tercet-fuzz-" + std::to_string(getpid()))),
        path_(folder_ / name) {
    std::filesystem::create_directory(folder_);
    std::ofstream(path_, std::ios::binary)
        .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path folder_;
  std::filesystem::path path_;
};

/// What loads must be readable, and come back the same after saving.
inline void read_and_save_tensor(Bytes bytes, const char* name) {
  const InputFile file(bytes, name);
  Tensor loaded;
  try {
    loaded = contiguous(load_tensor(file.path()));
    save_tensor(loaded, file.path());
  } catch (const Error&) {
    return;
  }
  const Tensor again = contiguous(load_tensor(file.path()));
  require(to_string(again) == to_string(loaded), "a tensor loads as it was saved");
}

}  // namespace tercet::fuzz
