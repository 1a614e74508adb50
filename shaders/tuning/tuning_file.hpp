// The file that holds the winners of tuning, for any number of devices. docs/tuning.md has its
// form.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "shaders/tuning/kernel_shape.hpp"
#include "tercet/device.hpp"

namespace tercet::shaders {

struct Winner {
  bool has_won() const { return microseconds < default_microseconds; }

  KernelShape shape;
  double microseconds = 0;
  double default_microseconds = 0;
};

/// By kernel, as Tuner names them.
using Winners = std::map<std::string, Winner>;

/// Those for this hardware, driver and limits. Errors name the file.
Winners load_winners(const std::filesystem::path& path, const DeviceInfo& device);

/// Adds them to the file, or makes it. All else in it is kept.
void store_winners(const std::filesystem::path& path, const DeviceInfo& device,
                   const Winners& winners);

}  // namespace tercet::shaders
