// The error for an index out of range, in the same words on every device.
#pragma once

#include <cstdint>

#include "core/fail.hpp"

namespace tercet {

struct BadIndex {
  std::int64_t index = 0;
  std::int64_t extent = 0;

  [[noreturn]] void raise() const {
    reject("index {} is out of range for an axis of extent {}; it must be {} to {}", index, extent,
           -extent, extent - 1);
  }
};

}  // namespace tercet
