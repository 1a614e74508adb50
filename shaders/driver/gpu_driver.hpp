// The interface between the one GPU back end and the two GPU APIs. A driver knows no operator.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/tensor/buffer.hpp"
#include "shaders/driver/gpu_capabilities.hpp"
#include "tercet/device.hpp"

namespace tercet {

/// The most 32-bit parameters of one dispatch.
inline constexpr std::size_t kMaxGpuParameters = 256;

struct GpuLimits {
  std::uint32_t max_group_count = 0;  ///< Per dispatch.
  std::uint32_t max_group_size = 0;
  std::uint32_t max_bindings = 0;       ///< Storage buffers per program.
  std::uint32_t binding_alignment = 0;  ///< Of a binding's offset: a power of two, 16 or more.
  std::uint64_t max_binding_bytes = 0;
  std::uint64_t max_buffer_bytes = 0;
  std::uint32_t max_shared_bytes = 16 << 10;  ///< Per group. The default is Vulkan's least.
  /// The driver may report success for a job that the watchdog has killed, as Mesa's do on a Mali.
  /// Programs then count their finished groups. A mark at the job's end would prove nothing, since
  /// Mesa hands each dispatch to the kernel apart, and the later ones still run.
  bool may_hide_killed_jobs = false;
  GpuCapabilities capabilities{};
  /// How many times faster than a small Mali it has been measured to multiply matrices.
  double product_speed = 1;
  /// Its compiler gives each load a 64-bit address in registers of its own, as Rusticl does.
  bool has_wide_addresses = false;
  /// With the application, whose own work may wait for ours to be queued. So planning never waits.
  bool shares_its_queue = false;
};

/// What a driver may use, where its device has it. Withholding one forces the path that hardware
/// without it takes.
struct GpuFeatures {
  bool shares_host_memory = true;  ///< Otherwise data is copied, as to a discrete GPU.
  /// Otherwise mapped memory is a separate copy, as if behind a cache that the GPU cannot see.
  bool has_coherent_memory = true;
  bool has_vulkan_float_controls = true;
  bool has_vulkan_timestamps = true;
  GpuCapabilities capabilities = kAllGpuCapabilities;
};

/// OpenCL C 1.2, whose kernel is
///     kernel void tercet_main(constant uint4* parameters,
///                             global uint* buffer0, ulong word_offset0, global uint* buffer1, ...)
/// or GLSL 450 for Vulkan 1.0, with a uniform buffer at binding 0 of set 0, and the storage
/// buffers, already offset, from binding 1. Either declares its group size. The parameters are
/// kMaxGpuParameters words, and then the dispatch's ticket.
struct GpuProgramSource {
  std::string name;  ///< For messages.
  std::string text;
  std::uint32_t binding_count = 0;
  std::uint32_t group_size = 0;
  std::uint32_t shared_bytes = 0;
  /// Each group ends by adding 1 to a word that the driver supplies: a last argument `global
  /// uint*`, or the binding after the storage buffers. The driver fails a job whose count is short.
  bool counts_groups = false;
  /// Its pushed words are push constants, or a structure after all the other arguments.
  GpuCapabilities uses{};
};

class GpuProgram {
 public:
  virtual ~GpuProgram() = default;

  bool is_from_cache = false;  ///< Loaded from the cache on disk, not compiled.
};

struct GpuBinding {
  BufferPtr buffer;
  std::uint64_t offset = 0;  ///< In bytes, a multiple of binding_alignment.
  std::uint64_t bytes = 0;   ///< A non-zero multiple of kGpuBufferPadding.
  bool is_output = false;
  bool is_only_read = false;  ///< Dispatches that only read a range need not wait for each other.
};

/// When a dispatch ran, on the host's clock.
struct GpuTimes {
  std::chrono::steady_clock::time_point begin;
  std::chrono::steady_clock::time_point end;
};

class GpuTimer {
 public:
  virtual ~GpuTimer() = default;

  /// Called for each of its dispatches, in order, within the driver call that finds it finished.
  virtual void ran(const GpuTimes& times) = 0;
};

/// A one-dimensional launch.
struct GpuDispatch {
  std::shared_ptr<GpuProgram> program;
  std::span<const GpuBinding> bindings;
  std::span<const std::uint32_t> parameters;
  std::uint32_t group_count = 0;
  /// Timed dispatches never overlap. On a device without timestamps, each is waited for.
  std::shared_ptr<GpuTimer> timer{};
  /// A word that is never pushed, so it may change while the dispatch is replayed.
  std::uint32_t ticket = 0;
};

/// Running totals, for DeviceCounters.
struct GpuActivity {
  std::int64_t submissions = 0;
  std::int64_t barriers = 0;
  std::int64_t replays = 0;
};

/// A buffer that the application made.
struct CallersBuffer {
  std::uint64_t handle = 0;  ///< A cl_mem or a VkBuffer.
  std::uint64_t bytes = 0;
  std::uint32_t flags = 0;  ///< Its cl_mem_flags or VkBufferUsageFlags.
};

/// One in-order queue on one device: each write, dispatch and read sees the results of all earlier
/// ones. Queued work keeps its buffers and programs alive. Calls must not overlap, but buffers and
/// programs may be released on any thread at any time, even after the driver. Failures throw.
class GpuDriver {
 public:
  virtual ~GpuDriver() = default;

  /// Its `kind` says which language compile() takes.
  virtual const DeviceInfo& info() const = 0;
  virtual const GpuLimits& limits() const = 0;
  virtual GpuActivity activity() const { return {}; }

  /// `bytes` is a non-zero multiple of kGpuBufferPadding.
  virtual BufferPtr allocate(std::size_t bytes) = 0;
  /// A buffer over the whole blocks of kGpuBufferPadding in `buffer`; the same one for the same
  /// handle. Null unless the driver runs on the application's queue.
  virtual BufferPtr adopt(const CallersBuffer& /*buffer*/) { return nullptr; }
  /// Any non-empty byte range. Both are done with the host memory when they return. Writing to a
  /// buffer that no queued work uses does not wait for the queue.
  virtual void write(std::span<const std::byte> from, const BufferPtr& to, std::size_t offset) = 0;
  virtual void read(const BufferPtr& from, std::size_t offset, std::span<std::byte> to) = 0;

  virtual std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) = 0;
  virtual void dispatch(const GpuDispatch& dispatch) = 0;

  /// Hands the dispatches so far to the GPU as one job, without waiting for it.
  virtual void submit() = 0;
  /// Submits, and waits until everything has finished.
  virtual void finish() = 0;
};

}  // namespace tercet
