#include "shaders/limits/mali_limits.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "core/base/fail.hpp"
#include "shaders/driver/checks.hpp"
#include "shaders/driver/forwarding_driver.hpp"
#include "shaders/limits/optional_features.hpp"

namespace tercet {
namespace {

struct Mali {
  std::string_view name;
  std::uint32_t max_group_size;
  std::uint32_t max_bindings;
  std::uint32_t binding_alignment;
  std::uint64_t max_binding_bytes;
  bool has_vulkan;
  bool has_float_controls_and_timestamps;  ///< In Vulkan. Many drivers of the G52 lack them.
  GpuCapabilities capabilities;
};

constexpr std::uint64_t kMiB = 1 << 20;

/// Of Mesa's PanVK. Arm's own driver allows more.
constexpr std::uint32_t kMaxGroupCount = 65535;
constexpr std::uint32_t kMaxSharedBytes = 32 << 10;

constexpr GpuCapabilities kWithoutDotProducts{true, true, false, kMaxPushedWords};

// The tightest figure that any driver of each GPU reports, in either API (vulkan.gpuinfo.org,
// Mesa's src/panfrost/vulkan, and clinfo dumps). The T860's Vulkan driver binds only 4 buffers,
// which is too few; its 47 here are what fits OpenCL's 1024 bytes beside the pushed words.
constexpr std::array<Mali, 3> kMalis{{
    {"mali-g610", 1024, 64, 128, 256 * kMiB, true, true, kAllGpuCapabilities},
    {"mali-g52", 384, 35, 256, 256 * kMiB, true, false, kWithoutDotProducts},
    {"mali-t860", 256, 47, 256, 128 * kMiB, false, false, kWithoutDotProducts},
}};

const Mali& find_mali(std::string_view name, DeviceKind kind) {
  std::string names;
  for (const Mali& mali : kMalis) {
    if (kind == DeviceKind::Vulkan && !mali.has_vulkan) continue;
    if (mali.name == name) return mali;
    names += names.empty() ? "" : ", ";
    names += mali.name;
  }
  reject("limits are {}; for {} they must be one of {}", quote(name),
         kind == DeviceKind::Vulkan ? "Vulkan" : "OpenCL", names);
}

GpuLimits tighten(GpuLimits limits, const Mali& mali) {
  limits.max_group_count = std::min(limits.max_group_count, kMaxGroupCount);
  limits.max_group_size = std::min(limits.max_group_size, mali.max_group_size);
  limits.max_bindings = std::min(limits.max_bindings, mali.max_bindings);
  limits.binding_alignment = std::max(limits.binding_alignment, mali.binding_alignment);
  limits.max_binding_bytes = std::min(limits.max_binding_bytes, mali.max_binding_bytes);
  limits.max_shared_bytes = std::min(limits.max_shared_bytes, kMaxSharedBytes);
  limits.capabilities = common_to(limits.capabilities, mali.capabilities);
  return limits;
}

class LimitedDriver final : public ForwardingDriver {
 public:
  LimitedDriver(std::unique_ptr<GpuDriver> driver, const GpuLimits& limits, std::string_view name)
      : ForwardingDriver(std::move(driver)),
        info_(ForwardingDriver::info()),
        limits_(limits),
        label_(fmt::format("{} as {}", info_.name, name)) {
    info_.limits = name;
    info_.fast_paths = names_of(limits.capabilities);
  }

  const DeviceInfo& info() const override { return info_; }
  const GpuLimits& limits() const override { return limits_; }

  std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) override {
    check_program(source, limits_, label_);
    if (const auto word = first_undeclared_feature(source, info_.kind); !word.empty()) {
      fail(ErrorCode::DeviceFailure, "{}: {} uses {}, which needs an optional feature", label_,
           source.name, quote(word));
    }
    return inner().compile(source);
  }
  void dispatch(const GpuDispatch& dispatch) override {
    check_dispatch(dispatch, limits_, label_);
    inner().dispatch(dispatch);
  }

 private:
  DeviceInfo info_;
  GpuLimits limits_;
  std::string label_;
};

}  // namespace

std::unique_ptr<GpuDriver> with_limits(std::unique_ptr<GpuDriver> driver, const GpuLimits& limits,
                                       std::string_view name) {
  return std::make_unique<LimitedDriver>(std::move(driver), limits, name);
}

GpuFeatures mali_features(std::string_view name, DeviceKind kind) {
  const Mali& mali = find_mali(name, kind);
  return {.has_coherent_memory = false,
          .has_vulkan_float_controls = mali.has_float_controls_and_timestamps,
          .has_vulkan_timestamps = mali.has_float_controls_and_timestamps,
          .capabilities = mali.capabilities};
}

std::unique_ptr<GpuDriver> with_mali_limits(std::unique_ptr<GpuDriver> driver,
                                            std::string_view name) {
  const Mali& mali = find_mali(name, driver->info().kind);
  const GpuLimits limits = tighten(driver->limits(), mali);
  return with_limits(std::move(driver), limits, name);
}

}  // namespace tercet
