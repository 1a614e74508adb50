// The places where tensors live and kernels run.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tercet/detail/internals.hpp"

#pragma GCC visibility push(default)
namespace tercet {

/// The API that a device is reached through.
enum class DeviceKind { Cpu, OpenCl, Vulkan };

/// What a device is, as `tercet devices` shows it.
struct DeviceInfo {
  std::string name;  ///< What Device::open takes: "cpu", "opencl:0", "vulkan:1".
  DeviceKind kind = DeviceKind::Cpu;
  std::string hardware;             ///< "Mali-G610"; for the CPU, its vector unit: "NEON".
  std::string driver;               ///< The driver's name and version.
  std::string limits;               ///< The Mali whose limits are imposed, if any.
  int threads = 1;                  ///< Host threads that run one kernel.
  bool is_software = false;         ///< A GPU API that runs on the CPU, such as PoCL or lavapipe.
  bool flushes_subnormals = false;  ///< Float32 arithmetic may treat subnormals as zero.
  /// The driver does not promise that arithmetic keeps NaN and infinities. Kernels handle those on
  /// their bits, except within sums and products of many terms.
  bool may_lose_nan = false;
  /// A GPU's optional features that kernels use, such as "float16 arithmetic".
  std::vector<std::string> fast_paths{};
};

/// For Device::open.
struct DeviceOptions {
  /// CPU threads per kernel; 0 means one per big core, within a cgroup's CPU quota. No result
  /// depends on it.
  int threads = 0;
  /// "mali-g610", "mali-g52" or "mali-t860" (OpenCL only) holds a GPU to that Mali's limits and
  /// features, and makes a breach an error. The CPU ignores it.
  std::string limits{};
  /// A GPU takes its kernels' tile and group sizes from this file, as `tercet bench --tune` wrote
  /// it. Kernels that it lacks keep the defaults. The CPU ignores it.
  std::string tuning_file{};
  /// Times a few sizes for each kernel that `tuning_file` lacks, when that is first prepared, and
  /// adds the winner to the file. Slow.
  bool tune = false;
};

/// Running totals of what a GPU was asked to do since it was opened. All zero on the CPU.
struct DeviceCounters {
  std::int64_t dispatches = 0;
  std::int64_t compiles = 0;    ///< Of kernels that the cache on disk did not have.
  std::int64_t cache_hits = 0;  ///< Kernels that were loaded from it instead.
  std::int64_t allocations = 0;
  std::int64_t bytes_uploaded = 0;
  std::int64_t bytes_downloaded = 0;
  std::int64_t kernels_tuned = 0;  ///< Whose sizes were timed.
  std::int64_t tuning_hits = 0;    ///< Kernels whose sizes were known already.
  std::int64_t submissions = 0;    ///< Batches of dispatches that were handed to the driver.
  std::int64_t barriers = 0;       ///< Between the commands of a batch. Only Vulkan has them.
  std::int64_t replays = 0;        ///< Batches that Vulkan had recorded before.
};

/// An operator that was called directly on a GPU's tensors, but ran on the CPU.
struct Fallback {
  std::string op;
  std::string reason{};  ///< Of the latest such call.
  std::int64_t calls = 0;
};

/// A shared handle to an open device. Safe to use from several threads.
class Device {
 public:
  /// The CPU, with default options.
  Device();

  /// Opens "cpu", "opencl[:N]" or "vulkan[:N]". Without N, hardware comes before software drivers.
  /// "auto" opens the CPU. While a GPU is open, opening it again with the same limits and tuning
  /// gives the same device.
  static Device open(std::string_view name, const DeviceOptions& options = {});

  /// Valid while the device lives.
  const DeviceInfo& info() const;
  /// As they are now.
  DeviceCounters counters() const;
  /// Since the device was opened. A Session keeps a list of its own.
  std::vector<Fallback> fallbacks() const;

  /// Waits until all queued work has finished. Throws if what that wrote to a buffer of your own
  /// depends on an index out of range.
  void finish() const;

  friend bool operator==(const Device&, const Device&) = default;

 private:
  friend struct detail::Internal;
  explicit Device(std::shared_ptr<detail::Backend> backend) : backend_(std::move(backend)) {}

  std::shared_ptr<detail::Backend> backend_;
};

/// The CPU, then every GPU that a driver offers. A missing driver is no error.
std::vector<DeviceInfo> devices();

}  // namespace tercet
#pragma GCC visibility pop
