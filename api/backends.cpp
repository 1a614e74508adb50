#include "api/backends.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <mutex>
#include <optional>

#include "core/base/fail.hpp"
#include "core/base/forks.hpp"
#include "neon/cpu_backend.hpp"
#include "scheduler/threads/cores.hpp"
#include "scheduler/threads/thread_pool.hpp"

#if TERCET_OPENCL || TERCET_VULKAN
#include "shaders/gpu_backend.hpp"
#include "shaders/limits/mali_limits.hpp"
#endif
#if TERCET_OPENCL
#include "cl/opencl_driver.hpp"
#endif
#if TERCET_VULKAN
#include "vulkan/vulkan_driver.hpp"
#endif

namespace tercet {
namespace {

/// The functions are null if the API was left out of the build.
struct GpuApi {
  std::string_view name;
  std::vector<DeviceInfo> (*list)() = nullptr;
  BackendPtr (*open)(std::size_t index, const DeviceOptions& options) = nullptr;
  std::string (*advice)() = nullptr;  ///< Also null if there never is any.
};

#if TERCET_OPENCL || TERCET_VULKAN
template <DeviceKind Kind, auto OpenDriver>
BackendPtr open_with(std::size_t index, const DeviceOptions& options) {
  const std::string& limits = options.limits;
  if (limits.empty()) return make_gpu_backend(OpenDriver(index, {}), options);
  return make_gpu_backend(with_mali_limits(OpenDriver(index, mali_features(limits, Kind)), limits),
                          options);
}
#endif

constexpr std::array kGpuApis {
#if TERCET_OPENCL
  GpuApi{"opencl", list_opencl_devices, open_with<DeviceKind::OpenCl, open_opencl_driver>,
         opencl_advice},
#else
  GpuApi{"opencl"},
#endif
#if TERCET_VULKAN
      GpuApi{"vulkan", list_vulkan_devices, open_with<DeviceKind::Vulkan, open_vulkan_driver>},
#else
      GpuApi{"vulkan"},
#endif
};

// The N of "api:N", or 0 for "api".
std::optional<std::size_t> index_in(std::string_view name, std::string_view api) {
  if (name == api) return 0;
  if (!name.starts_with(api) || name[api.size()] != ':') return std::nullopt;
  const char* const end = name.data() + name.size();
  std::size_t index = 0;
  const auto [stop, error] = std::from_chars(name.data() + api.size() + 1, end, index);
  if (error != std::errc() || stop != end) return std::nullopt;
  return index;
}

struct OpenGpus {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<Backend>> by_options;
};

BackendPtr open_gpu(const GpuApi& api, std::size_t index, const DeviceOptions& options) {
  if (api.open == nullptr) {
    fail(ErrorCode::DeviceNotFound, "this build of Tercet has no {} back end", api.name);
  }
  auto& [mutex, opened] = process_local<OpenGpus>();
  const std::string key = fmt::format("{}:{}/{}/{}/{}", api.name, index, options.limits,
                                      options.tune, options.tuning_file);
  const std::scoped_lock lock(mutex);
  if (const auto known = opened.find(key); known != opened.end()) {
    if (BackendPtr backend = known->second.lock()) return backend;
  }

  const std::size_t count = api.list().size();
  if (count == 0) {
    const std::string advice = api.advice != nullptr ? api.advice() : "";
    fail(ErrorCode::DeviceNotFound, "there is no {} device; {}", api.name,
         advice.empty() ? "is its driver installed?" : advice);
  }
  if (index >= count) {
    fail(ErrorCode::DeviceNotFound, "there is no device {0}:{1}; the last is {0}:{2}", api.name,
         index, count - 1);
  }
  BackendPtr backend = api.open(index, options);
  opened[key] = backend;
  return backend;
}

}  // namespace

const BackendPtr& default_cpu() {
  static const BackendPtr cpu =
      make_cpu_backend(std::min(usable_cores().default_threads, kMaxThreads));
  return cpu;
}

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> all{default_cpu()->info()};
  if (!can_use_gpu_drivers()) return all;
  for (const GpuApi& api : kGpuApis) {
    if (api.list == nullptr) continue;
    for (DeviceInfo& info : api.list()) all.push_back(std::move(info));
  }
  return all;
}

std::string driver_advice() {
  if (!can_use_gpu_drivers()) return {};
  for (const GpuApi& api : kGpuApis) {
    if (api.advice != nullptr) return api.advice();
  }
  return {};
}

BackendPtr open_backend(std::string_view name, const DeviceOptions& options) {
  if (options.threads < 0 || options.threads > kMaxThreads) {
    reject("threads is {}; it must be from 1 to {}, or 0 for the default", options.threads,
           kMaxThreads);
  }
  if (options.tune && options.tuning_file.empty())
    reject("tune is set, but there is no tuning_file");
  if (name == "cpu" || name == "auto") {
    const bool is_default =
        options.threads == 0 || options.threads == default_cpu()->info().threads;
    return is_default ? default_cpu() : make_cpu_backend(options.threads);
  }
  for (const GpuApi& api : kGpuApis) {
    if (const auto index = index_in(name, api.name)) return open_gpu(api, *index, options);
  }
  reject("{} is not a device name; use auto, cpu, opencl[:N] or vulkan[:N]", quote(name));
}

}  // namespace tercet
