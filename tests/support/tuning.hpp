// Tuning files that force one shape.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "tercet/device.hpp"

namespace tercet::testing {

/// Version 1, as the first release wrote it. Every later release must read this text.
inline std::string write_tuning(const std::filesystem::path& path, const DeviceInfo& device,
                                const std::string& kernel, int group, int rows, int columns) {
  std::ofstream(path)
      << R"({"format": "tercet-tuning", "version": 1, "devices": [{"device": {"api": ")"
      << (device.kind == DeviceKind::OpenCl ? "opencl" : "vulkan") << R"(", "hardware": ")"
      << device.hardware << R"(", "driver": ")" << device.driver << R"(", "limits": ")"
      << device.limits << R"("}, "kernels": {")" << kernel << R"(": {"group": )" << group
      << R"(, "tile": [)" << rows << ", " << columns
      << R"(], "microseconds": 1.0, "default_microseconds": 2.0}}}]})";
  return path;
}

}  // namespace tercet::testing
