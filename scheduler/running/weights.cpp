#include "scheduler/running/weights.hpp"

#include "scheduler/direct.hpp"

namespace tercet {

BufferPtr DeviceWeights::copy_of(const BufferPtr& constant, Backend& cpu, Backend& device) {
  BufferPtr& copy = copies_[constant];
  if (!copy) copy = copy_across({cpu, constant}, constant->size(), device);
  return copy;
}

void DeviceWeights::prune() {
  std::erase_if(copies_, [](const auto& entry) { return entry.first.expired(); });
}

}  // namespace tercet
