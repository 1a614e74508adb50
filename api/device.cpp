#include "tercet/device.hpp"

#include "api/backends.hpp"
#include "core/tensor/bad_index.hpp"

namespace tercet {

Device::Device() : backend_(default_cpu()) {}

Device Device::open(std::string_view name, const DeviceOptions& options) {
  return Device(open_backend(name, options));
}

const DeviceInfo& Device::info() const { return backend_->info(); }
DeviceCounters Device::counters() const { return backend_->counters(); }
std::vector<Fallback> Device::fallbacks() const { return backend_->fallbacks.entries(); }

void Device::finish() const {
  backend_->finish();
  raise_bad_index_for_caller(*backend_);
}

std::vector<DeviceInfo> devices() { return list_devices(); }

}  // namespace tercet
