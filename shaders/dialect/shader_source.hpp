// From a kernel's text in the dialect of README.md to a program that a driver compiles.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/gpu_driver.hpp"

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
  std::string name;                  ///< For messages.
  std::string text;                  ///< Defines run(); may have #include lines.
  std::vector<std::string> buffers;  ///< Their names in the text, in binding order.
  std::uint32_t group_size = 64;
  std::uint32_t shared_words = 0;
};

/// Puts the prelude for the device in front, and pastes in the included files.
GpuProgramSource assemble(const Shader& shader, const DeviceInfo& device, const GpuLimits& limits);

}  // namespace tercet::shaders
