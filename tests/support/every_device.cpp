#include "support/every_device.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

namespace tercet::testing {

bool is_full_run() { return std::getenv("TERCET_FULL_TESTS") != nullptr; }

int seeds_to_try(int all) {
  return std::getenv("TERCET_FEWER_SEEDS") != nullptr && !is_full_run() ? (all + 3) / 4 : all;
}

Device TestDevice::open() const {
  // Never destroyed: a driver library may already be unloading when static destructors run.
  static auto& opened = *new std::map<std::string, Device>();
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const std::string key = name + "/" + limits;
  if (!opened.contains(key)) opened.emplace(key, Device::open(name, {.limits = limits}));
  return opened.at(key);
}

std::ostream& operator<<(std::ostream& stream, const TestDevice& device) {
  std::string label = device.limits.empty() ? device.name : device.name + "_" + device.limits;
  std::replace(label.begin(), label.end(), '-', '_');
  return stream << label;
}

std::vector<TestDevice> all_gpus() {
  std::vector<TestDevice> gpus;
#if TERCET_OPENCL
  gpus.insert(gpus.end(), {{"opencl"}, {"opencl", "mali-g52"}});
#endif
#if TERCET_VULKAN
  gpus.insert(gpus.end(), {{"vulkan"}, {"vulkan", "mali-g52"}});
#endif
  return gpus;
}

std::vector<TestDevice> test_gpus() {
  std::vector<TestDevice> gpus = all_gpus();
  std::erase_if(gpus, [](const TestDevice& gpu) { return gpu.limits.empty() && !is_full_run(); });
  return gpus;
}

std::vector<TestDevice> plain_gpus() {
  std::vector<TestDevice> gpus = all_gpus();
  std::erase_if(gpus, [](const TestDevice& gpu) { return !gpu.limits.empty(); });
  return gpus;
}

std::vector<TestDevice> test_devices() {
  std::vector<TestDevice> all = test_gpus();
  all.insert(all.begin(), {"cpu"});
  return all;
}

std::vector<TestDevice> cpu_and_one_gpu() {
  std::vector<TestDevice> devices = test_devices();
  if (devices.size() > 2 && !is_full_run()) devices.erase(devices.begin() + 1, devices.end() - 1);
  return devices;
}

}  // namespace tercet::testing
