#include <algorithm>
#include <chrono>
#include <map>
#include <numeric>

#include "api/session_inputs.hpp"
#include "cli/bench_inputs.hpp"
#include "cli/running.hpp"
#include "core/base/fail.hpp"

namespace tercet::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kMostProfiledRuns = 20;  // So that a large model's events fit in the trace.
constexpr std::size_t kMostKernelsShown = 15;
constexpr std::size_t kMostNodesShown = 3;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

void print_times(std::string_view title, std::vector<double> times) {
  std::sort(times.begin(), times.end());
  const auto percentile = [&](std::size_t percent) {  // By nearest rank.
    return times[(times.size() * percent + 99) / 100 - 1];
  };
  fmt::print("{}, ms: min {:.4f}  p50 {:.4f}  p90 {:.4f}  p99 {:.4f}  max {:.4f}\n", title,
             times.front(), percentile(50), percentile(90), percentile(99), times.back());
}

std::string list_nodes(const std::vector<std::string>& nodes) {
  std::string text;
  for (std::size_t i = 0; i < std::min(nodes.size(), kMostNodesShown); ++i)
    text += " " + quote(nodes[i]);
  if (nodes.size() > kMostNodesShown)
    text += fmt::format(" and {} more", nodes.size() - kMostNodesShown);
  return text;
}

// A fused kernel's name lists every step, and the first and the last say the most.
std::string shortened(const std::string& name) {
  constexpr std::size_t kLongest = 60;
  constexpr std::size_t kEnd = 16;
  if (name.size() <= kLongest) return name;
  return name.substr(0, kLongest - kEnd - 3) + "..." + name.substr(name.size() - kEnd);
}

// By the operator that a kernel's name starts with, or is built around.
std::string_view kind_of(std::string_view name) {
  for (const std::string_view kind :
       {"depthwise", "convolution", "matmul", "pool", "resize", "softmax", "norm", "gather",
        "scatter", "top_k", "sum", "mean", "copy"}) {
    if (name.find(kind) != std::string_view::npos) return kind;
  }
  return "other";
}

void print_kinds(const std::vector<KernelProfile>& kernels, int runs) {
  std::map<std::string_view, std::pair<double, std::int64_t>> kinds;
  for (const KernelProfile& kernel : kernels) {
    auto& [seconds, count] = kinds[kind_of(kernel.name)];
    seconds += kernel.seconds;
    count += kernel.runs;
  }
  std::vector<std::pair<std::string_view, std::pair<double, std::int64_t>>> sorted(kinds.begin(),
                                                                                   kinds.end());
  std::ranges::sort(sorted, std::greater(), [](const auto& kind) { return kind.second; });
  if (!sorted.empty()) fmt::print("\n{:>9} {:>8}  kind\n", "ms a run", "kernels");
  for (const auto& [kind, total] : sorted)
    fmt::print("{:9.4f} {:8}  {}\n", 1e3 * total.first / runs, total.second / runs, kind);
}

void print_gpu_work(const DeviceCounters& before, const DeviceCounters& after, int runs) {
  if (after.dispatches == before.dispatches) return;
  const auto per_run = [&](std::int64_t DeviceCounters::*count) {
    return static_cast<double>(after.*count - before.*count) / runs;
  };
  fmt::print("each run: {:g} dispatches, {:g} barriers, {:g} submissions, {:g} of them replayed\n",
             per_run(&DeviceCounters::dispatches), per_run(&DeviceCounters::barriers),
             per_run(&DeviceCounters::submissions), per_run(&DeviceCounters::replays));
}

void print_kernels(const std::vector<KernelProfile>& kernels) {
  if (kernels.empty()) return;
  const auto seconds_from = [&](std::size_t first) {
    return std::accumulate(
        kernels.begin() + first, kernels.end(), 0.0,
        [](double sum, const KernelProfile& each) { return sum + each.seconds; });
  };
  const auto ratio = [](double amount, double seconds) {
    return seconds > 0 ? amount / seconds : 0;
  };
  const double total = seconds_from(0);
  const std::size_t shown = std::min(kernels.size(), kMostKernelsShown);
  fmt::print("\n{:>6} {:>9} {:>8} {:>8}  {:<9} kernel, nodes and shapes\n", "share", "ms", "GB/s",
             "GFLOPS", "device");
  for (const KernelProfile& kernel : std::span(kernels).first(shown)) {
    fmt::print("{:5.1f}% {:9.4f} {:8.2f} {:8.2f}  {:<9} {}{}: {}\n",
               100 * ratio(kernel.seconds, total), 1e3 * kernel.seconds / kernel.runs,
               1e-9 * ratio(kernel.bytes, kernel.seconds),
               1e-9 * ratio(kernel.flops, kernel.seconds), kernel.device, shortened(kernel.name),
               list_nodes(kernel.nodes), kernel.shapes);
  }
  if (shown == kernels.size()) return;
  fmt::print("{:5.1f}% in {} other kernels\n", 100 * ratio(seconds_from(shown), total),
             kernels.size() - shown);
}

struct Measurement {
  std::vector<double> milliseconds;
  std::vector<KernelProfile> kernels;
  int profiled_runs;
  DeviceCounters before;  ///< The timed runs.
  DeviceCounters after;
};

Measurement measure(const Session& session, const std::vector<Tensor>& inputs,
                    const std::vector<Tensor>& outputs, const BenchOptions& options) {
  const auto time_runs = [&](int count) {
    std::vector<double> times(count);
    for (double& time : times) {
      const Clock::time_point start = Clock::now();
      session.run_into(inputs, outputs);
      time = milliseconds_since(start);
    }
    return times;
  };
  time_runs(options.warmup);
  Clock::time_point profiled_since = Clock::now();
  const DeviceCounters before = session.device().counters();
  std::vector<double> times = time_runs(options.runs);
  const DeviceCounters after = session.device().counters();
  int profiled_runs = options.runs;
  if (!is_tracing()) {  // The kernels are timed apart, so that the latency is that of no trace.
    start_trace();
    profiled_since = Clock::now();
    profiled_runs = std::min(options.runs, kMostProfiledRuns);
    time_runs(profiled_runs);
    stop_trace();
  }
  return {std::move(times), kernel_profile(profiled_since), profiled_runs, before, after};
}

// The largest shapes have run already, and are left out.
void time_new_shapes(const Session& session, const Graph& graph, const BenchInputs& source,
                     int most) {
  const std::int64_t count = std::min<std::int64_t>(most, source.shape_count() - 1);
  const std::int64_t compiles = session.device().counters().compiles;
  std::vector<double> repeated;
  std::vector<double> added;
  for (std::int64_t step = 0; step < count; ++step) {
    const std::vector<Tensor> inputs = in_graph_order(source.at(step, count), graph);
    const auto time_run = [&] {
      const Clock::time_point start = Clock::now();
      session.run(inputs);
      return milliseconds_since(start);
    };
    const double first = time_run();
    repeated.push_back(time_run());
    added.push_back(first - repeated.back());
  }
  print_times(fmt::format("{} other shapes, run again", count), std::move(repeated));
  print_times("what their first runs add", std::move(added));
  if (session.device().info().kind != DeviceKind::Cpu)
    fmt::print("kernels compiled for them: {}\n", session.device().counters().compiles - compiles);
}

// The session's GPU may have failed, or have been given nothing to do.
DeviceInfo device_that_ran(const Session& session, const Measurement& measured, int threads) {
  const DeviceInfo& own = session.device().info();
  const bool ran = measured.kernels.empty() ||
                   std::ranges::count(measured.kernels, own.name, &KernelProfile::device) > 0;
  return ran ? own : Device::open("cpu", {threads}).info();
}

}  // namespace

Exit bench_model(const SessionOptions& common, const RunOptions& model,
                 const BenchOptions& options) {
  const Graph loaded = load_onnx(model.model);
  const BenchInputs source(model, loaded);
  const std::vector<NamedTensor> named_inputs = source.largest();
  const Graph graph = loaded.with_weights_as_inputs(weights_among(named_inputs, loaded));
  const std::vector<Tensor> inputs = in_graph_order(named_inputs, graph);
  const Clock::time_point opened = Clock::now();
  const Session session(graph, common);
  if (common.tune && session.device().info().kind == DeviceKind::Cpu)
    reject("--tune is for a GPU, but the model runs on the CPU; name one with --device");
  const std::vector<Tensor> outputs = session.run(inputs);
  const double first_run = milliseconds_since(opened);

  const std::size_t earlier_warnings = session.warnings().size();
  Measurement measured = measure(session, inputs, outputs, options);
  // If the GPU failed on the way, the figures are a mix of its own and the CPU's.
  if (session.warnings().size() > earlier_warnings)
    measured = measure(session, inputs, outputs, options);

  fmt::print("{}\n", describe(device_that_ran(session, measured, common.threads)));
  if (common.tune) {
    fmt::print("kernels tuned and added to {}: {}\n", quote(common.tuning_file),
               session.device().counters().kernels_tuned);
  }
  fmt::print("set-up and first run, ms: {:.4f}\n", first_run);
  print_times(fmt::format("latency of {} runs", options.runs), std::move(measured.milliseconds));
  print_gpu_work(measured.before, measured.after, options.runs);
  if (source.shape_count() > 1) time_new_shapes(session, graph, source, options.runs);
  print_kinds(measured.kernels, measured.profiled_runs);
  print_kernels(measured.kernels);
  print_warnings(session, common);
  return Exit::Fine;
}

}  // namespace tercet::cli
