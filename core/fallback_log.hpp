// The direct calls that a GPU left to the CPU.
#pragma once

#include <mutex>
#include <string_view>
#include <vector>

#include "tercet/device.hpp"

namespace tercet {

/// Safe to use from several threads.
class FallbackLog {
 public:
  void note(std::string_view op, std::string_view reason);
  std::vector<Fallback> entries() const;

 private:
  mutable std::mutex mutex_;
  std::vector<Fallback> entries_;
};

}  // namespace tercet
