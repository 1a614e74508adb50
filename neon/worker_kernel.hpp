// A kernel made from an object that works out its own traits.
#pragma once

#include <memory>
#include <utility>

#include "core/backend.hpp"

namespace tercet::neon {

/// `Worker` has traits() and run(bindings, window, scratch).
template <class Worker>
class WorkerKernel final : public DeviceKernel {
 public:
  explicit WorkerKernel(Worker worker)
      : DeviceKernel(worker.traits()), worker_(std::move(worker)) {}

  void run(const Bindings& bindings, Window window, std::span<std::byte> scratch) const override {
    worker_.run(bindings, window, scratch.data());
  }

 private:
  Worker worker_;
};

template <class Worker>
std::unique_ptr<DeviceKernel> kernel_of(Worker worker) {
  return std::make_unique<WorkerKernel<Worker>>(std::move(worker));
}

}  // namespace tercet::neon
