// Recording what the library does, and when. docs/profiling.md describes the events.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tercet {

/// For start_trace().
struct TraceOptions {
  /// About the most memory that the trace takes. Later events are counted, and dropped.
  std::size_t max_bytes = std::size_t{32} << 20;
};

/// Starts the process's one trace anew. If the environment variable TERCET_TRACE names a file, the
/// trace starts with the process, and is saved there at exit.
void start_trace(const TraceOptions& options = {});
/// Waits for the GPUs' queued work, and keeps what was recorded.
void stop_trace();
/// Whether a trace was started, and not yet stopped.
bool is_tracing();

/// Writes the trace so far as Chrome trace-event JSON, whole or not at all. It need not be stopped.
void save_trace(const std::filesystem::path& path);

/// One kernel's runs in the trace.
struct KernelProfile {
  std::string name;
  std::string device;
  std::vector<std::string> nodes{};  ///< All that are fused into it; none for a direct call.
  std::string reason{};              ///< Why it ran on that device.
  std::string shapes{};              ///< "float32[6], float32[6] -> bool[6]".
  std::string steps{};  ///< Its name for SessionOptions::avoid: "add_float32+exp_float32".
  std::int64_t runs = 0;
  double seconds = 0;  ///< This and the following are totals over the runs.
  double bytes = 0;
  double flops = 0;
};

/// The kernels in the trace that were started at `since` or later, costliest first.
std::vector<KernelProfile> kernel_profile(std::chrono::steady_clock::time_point since = {});

}  // namespace tercet
#pragma GCC visibility pop
