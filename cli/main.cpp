// The command line's grammar, and how errors become exit statuses.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <functional>

#include "cli/commands.hpp"
#include "cli/output_folder.hpp"
#include "cli/reports.hpp"
#include "core/base/fail.hpp"
#include "core/trace/control.hpp"

namespace tercet::cli {
namespace {

constexpr int kMostRuns = 10'000'000;
constexpr int kMostSeconds = 86'400;
constexpr std::string_view kTuningFile = "tercet-tuning.json";

// A node's name may hold an equals sign; a device's does not.
Pin parse_pin(const std::string& argument) {
  const std::size_t equals = argument.rfind('=');
  if (equals == std::string::npos) reject("--pin {} must be NODE=DEVICE", quote(argument));
  return {argument.substr(0, equals), argument.substr(equals + 1)};
}

void expect_trace_at_exit(const std::filesystem::path& path) try {
  in_context([] { return "TERCET_TRACE"; }, [&] { expect_writable(path); });
} catch (const Error&) {
  trace::cancel_save_at_exit();  // An error is one line.
  throw;
}

Exit with_trace(const std::filesystem::path& path, const std::function<Exit()>& command) {
  in_context([] { return "--trace"; }, [&] { expect_writable(path); });
  start_trace();
  const Exit status = command();
  save_trace(path);
  return status;
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "tercet " TERCET_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Exit status: 0 fine, 1 results differ, 2 bad usage or input, 3 device failure.");

    add_command("devices", "List the devices", [this] {
      return show_devices(common_, as_json_);
    }).add_flag("--json", as_json_, "Print JSON");

    add_check();
    add_run();
    add_bench();
    add_conform();
  }

  Exit execute(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      app_.exit(help);
      return Exit::Fine;
    } catch (const CLI::ExtrasError&) {
      if (!app_.get_subcommands().empty()) throw;
    }
    if (!command_) throw CLI::RequiredError("A command (devices, check, run, bench or conform)");
    if (const std::filesystem::path& path = trace::path_at_exit(); !path.empty())
      expect_trace_at_exit(path);
    if (precision_ == "fp16") common_.precision = Precision::Float16;
    if (common_.tune && common_.tuning_file.empty()) common_.tuning_file = kTuningFile;
    if (common_.tune) expect_writable(common_.tuning_file);
    for (const std::string& pin : pins_) common_.pins.push_back(parse_pin(pin));
    if (!avoid_file_.empty()) common_.avoid = kernels_to_avoid(avoid_file_, common_);
    return trace_file_.empty() ? command_() : with_trace(trace_file_, command_);
  }

 private:
  CLI::App& add_command(const char* name, const char* summary,
                        const std::function<Exit()>& action) {
    CLI::App& command = *app_.add_subcommand(name, summary);
    command.callback([this, action] { command_ = action; });
    command.add_option("--device", common_.device, "auto, cpu, opencl[:N] or vulkan[:N]");
    command.add_flag("--strict", common_.strict, "Fail rather than run a node on the CPU instead");
    command.add_option("--threads", common_.threads, "CPU threads (default: one per big core)");
    command.add_option("--limits", common_.limits, "Hold a GPU to the limits of this Mali")
        ->check(CLI::IsMember({"mali-g610", "mali-g52", "mali-t860"}));
    command.add_option("--precision", precision_, "fp16 runs a float32 model in float16")
        ->check(CLI::IsMember({"fp32", "fp16"}));
    command.add_flag_callback(
        "--no-winograd", [this] { common_.winograd = false; }, "Sum every convolution directly");
    command.add_flag("--verify", common_.verify, "Check each of a GPU's results against the CPU");
    command.add_option("--trace", trace_file_, "Write a trace that Perfetto opens")
        ->type_name("FILE");
    return command;
  }

  CLI::Option* add_avoid(CLI::App& command) {
    return command
        .add_option("--avoid", avoid_file_,
                    "Keep the kernels that failed in this report off the GPU")
        ->type_name("REPORT.json");
  }

  CLI::Option* add_tuning(CLI::App& command) {
    return command
        .add_option("--tuning", common_.tuning_file, "Take a GPU's tile and group sizes from here")
        ->type_name("FILE");
  }

  void add_model_and_inputs(CLI::App& command) {
    command.add_option("MODEL", run_.model, "An .onnx file")->required();
    command
        .add_option("--input", run_.inputs, "An input, from an .npy or .pb file; may be repeated")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
    command.add_option("--data", run_.data_folder, "Read the other inputs from DIR/input_N.pb")
        ->type_name("DIR");
  }

  void add_model_options(CLI::App& command) {
    add_avoid(command);
    add_tuning(command);
    add_model_and_inputs(command);
    command.add_option("--pin", pins_, "Run this node on this device; may be repeated")
        ->type_name("NODE=DEVICE")
        ->allow_extra_args(false);
  }

  void add_shape(CLI::App& command, const std::string& help) {
    command.add_option("--shape", run_.shapes, help)
        ->type_name("NAME=EXTENTS")
        ->allow_extra_args(false);
  }

  void add_check() {
    CLI::App& command = add_command("check", "List what in a model cannot run, per device",
                                    [this] { return check_model(common_, run_, prints_graph_); });
    add_model_and_inputs(command);
    add_shape(command, "An input's shape, such as x=1x3x224x224; may be repeated");
    command.add_flag("--print-graph", prints_graph_,
                     "Run it once, and print its operators before and after the passes");
  }

  void add_run() {
    CLI::App& run = add_command("run", "Run a model", [this] { return run_model(common_, run_); });
    add_model_options(run);
    run.add_option("--output-dir", run_.output_folder, "Write the outputs as DIR/output_N.npy")
        ->type_name("DIR");
    run.add_option("--output-format", run_.output_format, "Default: npy")
        ->check(CLI::IsMember({"npy", "pb"}))
        ->needs("--output-dir");
  }

  void add_bench() {
    CLI::App& command = add_command("bench", "Time a model, and show where the time goes",
                                    [this] { return bench_model(common_, run_, bench_); });
    add_model_options(command);
    add_shape(command, "Make up this input; x=1x4..64 also times new shapes. May be repeated");
    command.add_flag(
        "--tune", common_.tune,
        fmt::format("Time a few sizes, and add the winners to --tuning (default {})", kTuningFile));
    command.add_option("--runs", bench_.runs, "Timed runs (default 50)")
        ->check(CLI::Range(1, kMostRuns));
    command.add_option("--warmup", bench_.warmup, "Untimed runs after the first (default 5)")
        ->check(CLI::Range(0, kMostRuns));
  }

  void add_conform() {
    CLI::App& command = add_command("conform", "Check that a device's results can be trusted",
                                    [this] { return conform(common_, conform_); });
    command
        .add_option("--filter", conform_.filters, "Only cases with such a name; may be repeated")
        ->type_name("GLOB");
    command.add_option("--json", conform_.json_file, "Write a report")->type_name("FILE");
    command.add_option("--junit", conform_.junit_file, "Write JUnit XML")->type_name("FILE");
    command.add_option("--html", conform_.html_file, "Write a page")->type_name("FILE");
    command.add_option("--baseline", conform_.baseline_file, "Show what differs from this report")
        ->type_name("OLD.json");

    CLI::Option* onnx = command.add_option("--onnx", conform_.onnx_folder,
                                           "Run cases laid out as ONNX's back-end tests instead");
    onnx->type_name("DIR");
    command.add_option("--rtol", conform_.tolerance.relative, "Relative tolerance (default 1e-3)")
        ->check(CLI::NonNegativeNumber)
        ->needs(onnx);
    command.add_option("--atol", conform_.tolerance.absolute, "Absolute tolerance (default 1e-7)")
        ->check(CLI::NonNegativeNumber)
        ->needs(onnx);
    add_avoid(command)->needs(onnx);
    add_tuning(command)->needs(onnx);
    // The library's own cases are direct calls, in other processes.
    for (const char* name : {"--precision", "--no-winograd", "--verify", "--trace"})
      command.get_option(name)->needs(onnx);

    conformance::SuiteOptions& suite = conform_.suite;
    command.add_flag("--full", suite.is_full, "Run every case, not a sample")->excludes(onnx);
    command.add_option("--seed", suite.seed, "Choose another sample")
        ->check(CLI::NonNegativeNumber)
        ->excludes(onnx);
    command.add_option("--repeat", suite.repeats, "Run each case so often, to find flaky results")
        ->check(CLI::Range(1, kMostRuns))
        ->excludes(onnx);
    const auto set_timeout = [&suite](int seconds) {
      suite.timeout = std::chrono::seconds(seconds);
    };
    command
        .add_option_function<int>("--timeout", set_timeout,
                                  "Seconds until a case has hung (default 120)")
        ->check(CLI::Range(1, kMostSeconds))
        ->excludes(onnx);
  }

  CLI::App app_{"Runs ONNX models on Arm Mali GPUs and on the CPU.", "tercet"};
  std::function<Exit()> command_;
  SessionOptions common_;
  bool as_json_ = false;
  std::string trace_file_;
  std::string avoid_file_;
  std::vector<std::string> pins_;
  std::string precision_;
  RunOptions run_;
  bool prints_graph_ = false;
  BenchOptions bench_;
  ConformOptions conform_;
};

Exit exit_for(ErrorCode code) {
  if (code == ErrorCode::ResultsDiffer) return Exit::ResultsDiffer;
  const bool is_the_device = code == ErrorCode::DeviceNotFound ||
                             code == ErrorCode::DeviceFailure || code == ErrorCode::OutOfMemory;
  return is_the_device ? Exit::DeviceFailure : Exit::BadInput;
}

int complain(std::string message, Exit status) {
  std::replace(message.begin(), message.end(), '\n', ' ');  // An argument may hold one.
  std::fflush(stdout);
  std::fprintf(stderr, "tercet: %s\n", message.c_str());
  return static_cast<int>(status);
}

}  // namespace
}  // namespace tercet::cli

int main(int argc, char** argv) {
  using namespace tercet::cli;
  try {
    const Exit status = CommandLine().execute(argc, argv);
    if (std::fflush(stdout) != 0)
      return complain("cannot write to standard output", Exit::BadInput);
    return static_cast<int>(status);
  } catch (const tercet::Error& error) {
    return complain(error.what(), exit_for(error.code()));
  } catch (const std::bad_alloc&) {
    return complain("out of memory", Exit::DeviceFailure);
  } catch (const std::exception& error) {
    return complain(error.what(), Exit::BadInput);
  }
}
