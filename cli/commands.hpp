// The commands of the tercet program. Each returns its exit status, or throws.
#pragma once

#include <string>
#include <vector>

#include "conformance/onnx_cases.hpp"
#include "conformance/suite/suite.hpp"
#include "tercet/tercet.hpp"

namespace tercet::cli {

enum class Exit { Fine = 0, ResultsDiffer = 1, BadInput = 2, DeviceFailure = 3 };

struct RunOptions {
  std::string model;
  std::vector<std::string> inputs;  ///< NAME=FILE.
  std::vector<std::string> shapes;  ///< NAME=EXTENTS.
  std::string data_folder;
  std::string output_folder;
  std::string output_format = "npy";
};

struct BenchOptions {
  int runs = 50;
  int warmup = 5;
};

struct ConformOptions {
  std::string onnx_folder;
  std::vector<std::string> filters;
  conformance::Tolerance tolerance;
  conformance::SuiteOptions suite;
  std::string json_file;
  std::string junit_file;
  std::string html_file;
  std::string baseline_file;
};

Exit show_devices(const SessionOptions& common, bool as_json);
Exit check_model(const SessionOptions& common, const RunOptions& model, bool prints_graph);
Exit run_model(const SessionOptions& common, const RunOptions& options);
Exit bench_model(const SessionOptions& common, const RunOptions& model,
                 const BenchOptions& options);
Exit conform(const SessionOptions& common, const ConformOptions& options);

/// A Mali-T860 has no usable Vulkan driver.
bool can_be_held_to(const DeviceInfo& device, std::string_view limits);

/// The device that was named, or for "auto" all that can be held to the limits.
std::vector<Device> devices_to_report(const SessionOptions& common);

/// Says on standard error what may make a missing GPU appear, if anything is known to.
void print_driver_advice();

/// One line on a device and its driver.
std::string describe(const DeviceInfo& info);

}  // namespace tercet::cli
