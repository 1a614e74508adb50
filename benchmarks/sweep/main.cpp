// tercet_sweep: prints the worst float32 error of each unary operator, as a Markdown table.
// Exit status: 0 fine, 1 a bound or a special value is broken, 2 bad usage, 3 device failure.
#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "sweep/sweep.hpp"
#include "tercet/error.hpp"

namespace tercet::sweep {
namespace {

// A prime, so that the sample meets every pattern of low bits.
constexpr std::uint32_t kGpuStride = 251;

struct Arguments {
  std::string device = "cpu";
  std::string limits;
  std::vector<std::string> operators;
  std::uint32_t stride = 0;  // 0 if not given.
  int threads = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
};

void declare_arguments(CLI::App& app, Arguments& arguments) {
  std::vector<std::string> names;
  for (const ElementOpRow& row : swept_operators()) names.emplace_back(row.name);
  app.add_option("operators", arguments.operators, "Default: all")->check(CLI::IsMember(names));
  app.add_option("--device", arguments.device, "cpu, opencl[:N] or vulkan[:N]");
  app.add_option("--limits", arguments.limits, "Holds a GPU to this Mali's limits");
  app.add_option("--stride", arguments.stride,
                 fmt::format("Takes every Nth input. Default: 1, and {} on a GPU", kGpuStride))
      ->check(CLI::Range(1, 1 << 30));
  app.add_option("--threads", arguments.threads)->check(CLI::Range(1, 1024));
}

void print_row(const ElementOpRow& row, const Promise& promise, const Tally& tally) {
  // Rounded up, so that the table never understates an error.
  const double ulps = std::ceil(tally.worst_ulps * 100) / 100;
  const std::string worst =
      ulps == 0 ? "exact |" : fmt::format("{:.2f} | `{:a}`", ulps, tally.worst_input);
  const std::string bound = promise.ulps == 0 ? "exact" : std::to_string(promise.ulps);
  fmt::print("| {} | {} | {} | {} | {} |\n", row.name, bound, worst, tally.inputs, tally.failures);
  std::fflush(stdout);
}

// Returns whether every promise was kept.
bool run(const Arguments& arguments) {
  // The sweep has its own threads, which also share out the slower work of the reference.
  const Device device = Device::open(arguments.device, {.threads = 1, .limits = arguments.limits});
  const DeviceInfo& info = device.info();
  SweepOptions options{arguments.stride, arguments.threads};
  if (options.stride == 0) options.stride = info.kind == DeviceKind::Cpu ? 1 : kGpuStride;

  fmt::print("{}: {}, {}; stride {}{}\n\n", info.name, info.hardware, info.driver, options.stride,
             info.flushes_subnormals ? "; may flush subnormals" : "");
  fmt::print("| Operator | Bound, ULP | Worst, ULP | At input | Inputs | Failures |\n");
  fmt::print("|---|---|---|---|---|---|\n");
  bool ok = true;
  for (const ElementOpRow& row : swept_operators()) {
    const std::vector<std::string>& chosen = arguments.operators;
    if (!chosen.empty() && std::count(chosen.begin(), chosen.end(), row.name) == 0) continue;
    const Tally tally = sweep_operator(row, device, options);
    print_row(row, promise_of(row, info), tally);
    ok = ok && tally.failures == 0;
  }
  return ok;
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("Compares the float32 unary operators with float64 libm, bit pattern by pattern.");
  Arguments arguments;
  declare_arguments(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return run(arguments) ? 0 : 1;
}

}  // namespace
}  // namespace tercet::sweep

int main(int argc, char** argv) {
  try {
    return tercet::sweep::parse_and_run(argc, argv);
  } catch (const tercet::Error& error) {
    std::fprintf(stderr, "tercet_sweep: %s\n", error.what());
    return error.code() == tercet::ErrorCode::InvalidArgument ? 2 : 3;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tercet_sweep: %s\n", error.what());
    return 3;
  }
}
