// A session's constants on its GPU, uploaded once and shared by its plans.
#pragma once

#include <map>
#include <memory>

#include "core/backend.hpp"

namespace tercet {

class DeviceWeights {
 public:
  /// The copy of the host buffer `constant` on `device`, which is the same in every call.
  BufferPtr copy_of(const BufferPtr& constant, Backend& cpu, Backend& device);

  /// Releases the copies of constants that no graph or plan holds any more.
  void prune();

 private:
  std::map<std::weak_ptr<Buffer>, BufferPtr, std::owner_less<>> copies_;
};

}  // namespace tercet
