// The files through which the aarch64 build, under an emulator, hands its results to the x86 tests.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "conformance/case.hpp"

namespace tercet::conformance {

/// Of the sources of the CPU path and of the cases. The build generates it.
const char* source_digest();

/// The saved result of one case. It is stamped with the sources and the inputs that it came from.
class NeonOutput {
 public:
  NeonOutput(const std::filesystem::path& folder, const Case& saved,
             const std::vector<Array>& inputs, std::string_view sources = source_digest());

  void write(const Array& values) const;
  /// Throws if the file is missing, cut short or stale.
  Array read(const TensorInfo& info) const;

 private:
  std::filesystem::path path_;
  std::string stamp_;
};

}  // namespace tercet::conformance
