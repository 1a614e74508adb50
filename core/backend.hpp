// The interface that back ends implement, and all that the scheduler knows of them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/base/internals.hpp"
#include "core/fallback_log.hpp"
#include "core/kernels/primitive.hpp"
#include "core/tensor/buffer.hpp"
#include "tercet/device.hpp"
#include "tercet/error.hpp"
#include "tercet/kernel.hpp"

namespace tercet {

/// For each input of a KernelSpec, its values on the host if it is a constant, and else null. They
/// may be unaligned.
using HostConstants = std::span<const BufferPtr>;

/// The buffers for one run of a KernelSpec, whose views say where in them the elements lie.
struct Bindings {
  std::vector<BufferPtr> inputs;
  BufferPtr output;
  BufferPtr workspace;  ///< Carries values from one kernel of a Routine to the next.
  /// If not null, the thread pool sets it when a CPU kernel overflows a float type.
  std::atomic<bool>* overflow = nullptr;
  /// If not null, a GPU kernel that watches for an overflow of float16 sets the word at this
  /// offset.
  BufferPtr overflows{};
  std::size_t overflow_offset = 0;  ///< A multiple of kGpuOffsetAlignment.
  /// If the routine has packings, what they were made from.
  HostConstants constants{};
};

struct KernelTraits {
  std::string name;               ///< "exp_float32".
  std::int64_t items = 1;         ///< The window is [0, items).
  std::int64_t grain = 1;         ///< The fewest items worth handing to another thread.
  std::size_t scratch_bytes = 0;  ///< Per concurrent run().
  bool is_parallelisable = false;
};

/// The kernel contract, as the thread pool and the public Kernel both use it.
class DeviceKernel {
 public:
  explicit DeviceKernel(KernelTraits traits) : traits_(std::move(traits)) {}
  DeviceKernel(const DeviceKernel&) = delete;
  DeviceKernel& operator=(const DeviceKernel&) = delete;
  virtual ~DeviceKernel() = default;

  const KernelTraits& traits() const { return traits_; }
  Window window() const { return {0, traits_.items}; }

  /// Safe to call from several threads. The caller has checked that `window` is not empty and is
  /// allowed, and that `scratch` is large enough and aligned to kHostAlignment. No result depends
  /// on how the window is split. A CPU kernel touches no byte outside the footprints of its views,
  /// and it neither allocates nor throws, unless it works on strings or meets a bad index. A GPU
  /// kernel queues its work, which keeps the buffers alive.
  virtual void run(const Bindings& bindings, Window window, std::span<std::byte> scratch) const = 0;

 private:
  KernelTraits traits_;
};

/// A constant input in the order that a routine reads it. A session packs each once, on the host,
/// and binds the result in place of the input.
struct Packing {
  int input = 0;
  /// With the input's buffer and view, this must decide the packed bytes.
  std::string form;
  /// Gives a host buffer.
  std::function<BufferPtr(HostConstants)> pack;
};

/// A prepared primitive: kernels to run in order. Most have one; a long reduction has more.
struct Routine {
  std::vector<std::unique_ptr<DeviceKernel>> kernels;
  std::size_t workspace_bytes = 0;
  std::vector<Packing> packings{};  ///< Only of inputs that the spec marks as constant.
};

/// One device. Every method is safe to call from several threads, and takes effect in call order.
/// A buffer may outlive its back end.
class detail::Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual DeviceCounters counters() const = 0;

  /// The float32 channels that fill one of its vectors.
  virtual int channel_block() const { return 4; }
  /// Whether it computes faster on float16 than on float32.
  virtual bool has_half_arithmetic() const { return false; }

  /// Uninitialised memory. `bytes` may be 0.
  virtual BufferPtr allocate(std::size_t bytes) = 0;
  /// Copies between host memory and any byte range of a buffer. Both are done with the host memory
  /// when they return.
  virtual void upload(std::span<const std::byte> from, const BufferPtr& to, std::size_t offset) = 0;
  virtual void download(const BufferPtr& from, std::size_t offset, std::span<std::byte> to) = 0;

  /// ErrorCode::Unsupported, with the reason, if the device cannot run `spec`. Compiles nothing.
  /// A GPU is never asked about strings.
  virtual Status supports(const KernelSpec& spec) const = 0;
  /// Throws what supports() would say. The routine is run only while this back end lives.
  virtual Routine prepare(const KernelSpec& spec) = 0;

  /// Starts the queued work, without waiting for it.
  virtual void flush() = 0;
  /// Waits until all queued work has finished.
  virtual void finish() = 0;

  bool is_host() const { return info().kind == DeviceKind::Cpu; }

  FallbackLog fallbacks;  ///< Kept by the scheduler.
};

using BackendPtr = std::shared_ptr<Backend>;

}  // namespace tercet
