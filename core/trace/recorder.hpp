// What the library's modules call to appear in the trace. All of it is safe on any thread.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tercet::trace {

/// On std::chrono::steady_clock, which is CLOCK_MONOTONIC.
using Nanoseconds = std::int64_t;
Nanoseconds now();

extern std::atomic<bool> switched_on;
inline bool is_on() { return switched_on.load(std::memory_order_relaxed); }

enum class Category : std::uint8_t {
  Kernel,    ///< One run of a kernel, on a thread or on a GPU's queue.
  Piece,     ///< A worker thread's part of one.
  Submit,    ///< The host's time to queue one.
  Compile,   ///< Of a kernel that no cache had.
  Cache,     ///< Loading one that the cache on disk had.
  Transfer,  ///< Between the host and a GPU.
  Wait,      ///< For a GPU.
  Plan,      ///< Compiling a stage of a graph, or making its plan for a new shape.
};

/// What an event stands for.
struct Label {
  std::string name;
  std::string device;
  double bytes = 0;
  // The rest is for kernels.
  double flops = 0;
  std::vector<std::string> nodes{};
  std::string reason{};
  std::string shapes{};
  std::string steps{};
};

using LabelPtr = std::shared_ptr<const Label>;

/// A row of the timeline. It has no destructor, so that a thread's own can be used during exit.
struct Track {
  int id = 0;
  std::array<char, 64> name{};

  static const Track& of_this_thread();
  /// A new track on each call.
  static Track of_queue(std::string_view name);
};

/// Records its own lifetime on this thread's track. It does nothing if the trace is off.
class Span {
 public:
  Span(Category category, std::string_view name, std::string_view device, std::size_t bytes = 0) {
    if (is_on()) begin(category, name, device, bytes);
  }
  /// `label` may be null, and is current_label() meanwhile. `share` is how much of its bytes and
  /// FLOPs this span does.
  Span(Category category, LabelPtr label, double share = 1) {
    if (label) begin(category, std::move(label), share);
  }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span() {
    if (label_) end();
  }

  /// For a span that learns only at its end what it was.
  void set_category(Category category) { category_ = category; }

 private:
  void begin(Category category, std::string_view name, std::string_view device, std::size_t bytes);
  void begin(Category category, LabelPtr label, double share);
  void end() noexcept;

  Category category_ = Category::Kernel;
  LabelPtr label_;
  const LabelPtr* outer_label_ = nullptr;
  double share_ = 1;
  Nanoseconds begin_ = 0;
};

/// Of the kernel that this thread is running or queueing. Null if the trace is off.
LabelPtr current_label();

/// A kernel that was handed to a GPU, and whose times are not yet known.
struct Submission {
  LabelPtr label;
  Track thread;
  Nanoseconds time = 0;
};

/// For a GPU kernel to call inside its run(). Empty if that run is not being traced.
std::optional<Submission> current_submission();

/// Records the kernel's event, and the arrow to it. Call it even if the trace has stopped since.
void record_execution(const Submission& submission, const Track& queue, Nanoseconds begin,
                      Nanoseconds end) noexcept;

/// While it lives, `collect` is called before the trace is stopped or read, to wait for submissions
/// and record them. An Error from it is ignored. The destructor waits for such a call, so hold no
/// lock that `collect` takes while making or destroying one.
class Collector {
 public:
  explicit Collector(std::function<void()> collect);
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector();

 private:
  std::function<void()> collect_;
};

enum class Memory : std::uint8_t { Host, Gpu };

/// Adds to the memory counter while it lives. It counts with the trace off too, at the cost of an
/// atomic addition, so that a trace that starts late shows the true totals.
class MemoryCharge {
 public:
  MemoryCharge(Memory memory, std::size_t bytes) noexcept;
  MemoryCharge(const MemoryCharge&) = delete;
  MemoryCharge& operator=(const MemoryCharge&) = delete;
  ~MemoryCharge();

 private:
  Memory memory_;
  std::int64_t bytes_;
};

}  // namespace tercet::trace
