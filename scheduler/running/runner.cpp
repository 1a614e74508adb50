#include "scheduler/running/runner.hpp"

#include <algorithm>

#include "core/base/fail.hpp"

namespace tercet {
namespace {

constexpr std::size_t kMostWarnings = 16;

bool is_the_devices_fault(const Error& error) {
  return error.code() == ErrorCode::DeviceFailure || error.code() == ErrorCode::OutOfMemory;
}

}  // namespace

Runner::Runner(const GraphState& graph, const RunSettings& settings)
    : regions_(fold_constants(graph, settings.targets.cpu)),
      on_device_{{regions_, settings}},
      on_cpu_{{regions_,
               {.targets = {settings.targets.cpu, settings.targets.cpu},
                .zero_copy = settings.zero_copy,
                .precision = settings.precision,
                .winograd = settings.winograd,
                .seed = settings.seed}}},
      warnings_(settings.warnings) {}

// What is kept for other shapes must not be why a request fails.
std::vector<Tensor> Runner::serve_on(Route& route, const Request& request) {
  const WarningSink sink = [this](std::string warning) { add_warning(std::move(warning)); };
  try {
    return execute_request(regions_, route, request, sink);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::OutOfMemory) throw;
    release_memory();
  } catch (const std::bad_alloc&) {
    release_memory();
  }
  return execute_request(regions_, route, request, sink);
}

void Runner::release_memory() {
  for (Route* route : {&on_device_, &on_cpu_}) {
    route->frames.release_idle();
    route->planner.drop_plans();
  }
}

std::vector<Tensor> Runner::serve(const Request& request) {
  const Backend& device = *settings().targets.device;
  if (settings().strict || device.is_host()) return serve_on(on_device_, request);
  if (!has_failed_) {
    try {
      return serve_on(on_device_, request);
    } catch (const Error& error) {
      if (!is_the_devices_fault(error)) throw;
      warn(error);
    }
  }
  try {
    return serve_on(on_cpu_, request);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::DeviceFailure) throw;
    fail(error.code(), "cannot recover on the CPU, since a tensor is only on {}: {}",
         device.info().name, error.what());
  }
}

void Runner::warn(const Error& error) {
  // Memory may be free next time. A lost device or a kernel that does not compile stays so.
  const bool is_lasting = error.code() == ErrorCode::DeviceFailure;
  std::string warning = fmt::format(
      "{} failed, so {} on the CPU{}: {}", settings().targets.device->info().name,
      is_lasting ? "the session now runs" : "a request ran",
      settings().placement.is_verified ? ", where nothing is verified" : "", error.what());
  add_warning(std::move(warning));
  if (is_lasting) has_failed_ = true;
}

void Runner::add_warning(std::string warning) {
  const std::scoped_lock lock(mutex_);
  if (warnings_.size() < kMostWarnings &&
      std::find(warnings_.begin(), warnings_.end(), warning) == warnings_.end()) {
    warnings_.push_back(std::move(warning));
  }
}

std::vector<std::string> Runner::warnings() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

}  // namespace tercet
