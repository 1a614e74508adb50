// A worker first sends its devices, or the error that opening gave. Then it sends a line for each
// case, so that the parent always knows which one is running.
#include "conformance/suite/suite.hpp"

#include <algorithm>
#include <optional>

#include "conformance/suite/case_kernels.hpp"
#include "conformance/suite/checker.hpp"
#include "conformance/suite/worker.hpp"
#include "core/base/fail.hpp"

namespace tercet::conformance {
namespace {

// The first character of a line.
constexpr char kDevices = 'D';
constexpr char kError = 'E';  // Then a digit for its code.
constexpr char kLeftOut = '-';
constexpr char kResult = 'R';
constexpr char kLastResult = 'L';  // The device may be lost, so the worker ends.

std::string devices_line(const std::vector<DeviceInfo>& infos) {
  Report report;
  for (const DeviceInfo& info : infos) report.devices.push_back({info});
  std::string line = kDevices + to_json(report);
  std::erase(line, '\n');
  return line;
}

std::string error_line(const Error& error) {
  return fmt::format("{}{}{}", kError, static_cast<int>(error.code()), error.what());
}

std::vector<DeviceReport> receive_devices(Worker& worker, std::chrono::milliseconds timeout) {
  const std::optional<std::string> line = worker.next_line(timeout);
  if (!line) fail(ErrorCode::DeviceFailure, "while a driver was starting, {}", worker.ending());
  if (line->starts_with(kError))
    throw Error(static_cast<ErrorCode>((*line)[1] - '0'), line->substr(2));
  return report_from_json(line->substr(1)).devices;
}

CaseResult failure_of(const Case& failed, std::string cause) {
  CaseResult result = result_for(failed);
  result.standing = Standing::Failed;
  result.detail = std::move(cause);
  return result;
}

void check_cases(std::span<const Case> cases, const Device& device, const SuiteOptions& options,
                 const Worker::Send& send) {
  QuickSample sample(device, options.seed);
  for (const Case& each : cases) {
    try {
      const bool runs = options.is_full || sample.takes(each);
      send(runs ? kResult + to_json(check_case(each, device, options.repeats))
                : std::string{kLeftOut});
    } catch (const std::exception& error) {
      return send(kLastResult + to_json(failure_of(each, error.what())));
    }
  }
}

class Supervisor {
 public:
  Supervisor(std::span<const Case> cases, const SuiteOptions& options,
             const SuiteObserver& observer)
      : left_(cases), options_(options), observer_(observer) {}

  DeviceReport run(const std::function<Device()>& open) && {
    do {
      Worker worker([&](const Worker::Send& send) {
        try {
          const Device device = open();
          send(devices_line({device.info()}));
          check_cases(left_, device, options_, send);
        } catch (const Error& error) {
          send(error_line(error));
        }
      });
      if (has_opened(worker)) collect_from(worker);
    } while (!left_.empty());
    return std::move(*report_);
  }

 private:
  // If a device that has worked does not open again, all that is left fails.
  bool has_opened(Worker& worker) {
    try {
      DeviceReport opened = receive_devices(worker, options_.timeout).at(0);
      if (!report_) observer_.opened(report_.emplace(std::move(opened)).device);
      return true;
    } catch (const Error& error) {
      if (!report_) throw;
      const std::string cause = fmt::format("the device did not open again: {}", error.what());
      while (!left_.empty()) advance(failure_of(left_[0], cause));
      return false;
    }
  }

  void collect_from(Worker& worker) {
    while (!left_.empty()) {
      const std::optional<std::string> line = worker.next_line(options_.timeout * options_.repeats);
      if (!line) return advance(failure_of(left_[0], worker.ending()));
      advance(line->starts_with(kLeftOut) ? std::nullopt
                                          : std::optional(case_from_json(line->substr(1))));
      if (line->starts_with(kLastResult)) return;
    }
  }

  // In a worker of its own, since this process must start no threads before it forks.
  std::vector<std::string> find_kernels(const Case& failed) const {
    Worker worker([&](const Worker::Send& send) {
      for (const std::string& name : kernels_of(failed)) send(name);
    });
    std::vector<std::string> names;
    while (auto name = worker.next_line(options_.timeout)) names.push_back(std::move(*name));
    return names;
  }

  void advance(std::optional<CaseResult> result) {
    if (result && result->standing == Standing::Failed) result->kernels = find_kernels(left_[0]);
    left_ = left_.subspan(1);
    observer_.advanced(result ? &report_->cases.emplace_back(std::move(*result)) : nullptr);
  }

  std::span<const Case> left_;
  const SuiteOptions& options_;
  const SuiteObserver& observer_;
  std::optional<DeviceReport> report_;
};

}  // namespace

std::vector<DeviceInfo> list_devices_apart(std::chrono::milliseconds timeout) {
  Worker worker([](const Worker::Send& send) { send(devices_line(devices())); });
  const std::vector<DeviceReport> found = receive_devices(worker, timeout);
  std::vector<DeviceInfo> infos(found.size());
  std::ranges::transform(found, infos.begin(), &DeviceReport::device);
  return infos;
}

DeviceReport run_suite(std::span<const Case> cases, const std::function<Device()>& open,
                       const SuiteOptions& options, const SuiteObserver& observer) {
  return Supervisor(cases, options, observer).run(open);
}

}  // namespace tercet::conformance
