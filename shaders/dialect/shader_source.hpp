// From a kernel's text in the dialect of README.md to a program that a driver compiles.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shaders/driver/gpu_driver.hpp"

namespace tercet::shaders {

struct ShaderFile {
  std::string_view path;  ///< "math/exp.shader".
  std::string_view text;
};

/// Every *.shader file, embedded at build time.
std::span<const ShaderFile> shader_files();

/// Throws if there is no such file.
std::string_view shader_file(std::string_view path);

/// A kernel in the dialect.
struct Shader {
  /// Declares that it reaches `buffer` only through VECTOR(), in so many bytes: 4, 8, or 16 for
  /// more.
  void access_in_vectors(const std::string& buffer, std::size_t bytes) {
    vector_words[buffer] = static_cast<int>(std::min<std::size_t>(bytes / 4, 4));
  }

  std::string name;                  ///< For messages.
  std::string text;                  ///< Defines run(); may have #include lines.
  std::vector<std::string> buffers;  ///< Their names in the text, in binding order.
  std::uint32_t group_size = 64;
  std::uint32_t shared_words = 0;
  std::map<std::string, int> vector_words{};
  /// Buffers that GLSL refuses a write to. make_pass() adds the inputs, which no barrier protects.
  /// Name one that is an input in some stages and the workspace in others, to share one program.
  std::set<std::string> read_only{};
  /// What it needs of the device. Float16 storage and pushed words are used only if they are there.
  GpuCapabilities uses{};
};

/// Whether its text asks for from_f16() or to_f16().
bool converts_float16(const Shader& shader);

/// Puts the prelude for the device in front, and pastes in the included files.
GpuProgramSource assemble(const Shader& shader, const DeviceInfo& device, const GpuLimits& limits);

}  // namespace tercet::shaders
