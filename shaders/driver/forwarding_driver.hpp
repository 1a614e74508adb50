// The base of the wrappers around a driver, which impose limits or plant faults.
#pragma once

#include <memory>
#include <utility>

#include "shaders/driver/gpu_driver.hpp"

namespace tercet {

class ForwardingDriver : public GpuDriver {
 public:
  explicit ForwardingDriver(std::unique_ptr<GpuDriver> inner) : inner_(std::move(inner)) {}

  const DeviceInfo& info() const override { return inner_->info(); }
  const GpuLimits& limits() const override { return inner_->limits(); }
  GpuActivity activity() const override { return inner_->activity(); }
  BufferPtr allocate(std::size_t bytes) override { return inner().allocate(bytes); }
  BufferPtr adopt(const CallersBuffer& buffer) override { return inner().adopt(buffer); }
  void write(std::span<const std::byte> from, const BufferPtr& to, std::size_t offset) override {
    inner().write(from, to, offset);
  }
  void read(const BufferPtr& from, std::size_t offset, std::span<std::byte> to) override {
    inner().read(from, offset, to);
  }
  std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) override {
    return inner().compile(source);
  }
  void dispatch(const GpuDispatch& dispatch) override { inner().dispatch(dispatch); }
  void submit() override { inner().submit(); }
  void finish() override { inner().finish(); }

 protected:
  /// Called once for each request that reaches the device.
  virtual GpuDriver& inner() { return *inner_; }

 private:
  std::unique_ptr<GpuDriver> inner_;
};

}  // namespace tercet
