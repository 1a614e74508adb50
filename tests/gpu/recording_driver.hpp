// A driver that checks and records what it is asked, and runs nothing.
#pragma once

#include <memory>
#include <vector>

#include "shaders/driver/checks.hpp"
#include "shaders/driver/gpu_driver.hpp"

namespace tercet::testing {

inline constexpr GpuLimits kRecorderLimits{.max_group_count = 65535,
                                           .max_group_size = 128,
                                           .max_bindings = 8,
                                           .binding_alignment = 256,
                                           .max_binding_bytes = 128ULL << 20,
                                           .max_buffer_bytes = 16ULL << 30};

struct Recording {
  std::vector<int> jobs{0};  ///< The number of dispatches in each.
  std::vector<GpuProgramSource> programs;
};

class RecordingDriver final : public GpuDriver {
 public:
  explicit RecordingDriver(Recording& recording, DeviceKind kind = DeviceKind::Vulkan)
      : info_{"recorder", kind, "", "", ""}, recording_(recording) {}

  const DeviceInfo& info() const override { return info_; }
  const GpuLimits& limits() const override { return kRecorderLimits; }
  BufferPtr allocate(std::size_t bytes) override { return std::make_shared<NoMemory>(bytes); }
  void write(std::span<const std::byte>, const BufferPtr&, std::size_t) override {}
  void read(const BufferPtr&, std::size_t, std::span<std::byte>) override {}
  std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) override {
    check_program(source, kRecorderLimits, info_.name);
    recording_.programs.push_back(source);
    return std::make_shared<GpuProgram>();
  }
  void dispatch(const GpuDispatch& dispatch) override {
    check_dispatch(dispatch, kRecorderLimits, info_.name);
    ++recording_.jobs.back();
  }
  void submit() override { recording_.jobs.push_back(0); }
  void finish() override {}

 private:
  struct NoMemory final : Buffer {
    explicit NoMemory(std::size_t bytes) : Buffer(bytes) {}
  };

  DeviceInfo info_;
  Recording& recording_;
};

}  // namespace tercet::testing
