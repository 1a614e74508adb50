// How tuning files and reports name a driver.
#pragma once

#include <string>

namespace tercet {

/// "ARM Platform 3.0" of "ARM Platform 3.0 v1.g13p0-01eac0", and any other name as it is. Stored
/// files may have that shorter name, and then hold for every release of Arm's driver.
inline std::string without_arm_release(const std::string& driver) {
  return driver.starts_with("ARM Platform ") ? driver.substr(0, driver.find(" v")) : driver;
}

}  // namespace tercet
