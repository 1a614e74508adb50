#include "scheduler/placement/costs.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <limits>

#include "core/disk_cache.hpp"
#include "core/fail.hpp"
#include "scheduler/direct.hpp"
#include "scheduler/work.hpp"

namespace tercet {
namespace {

constexpr int kCacheVersion = 1;

std::size_t rate_number(const Primitive& primitive) {
  if (is_product(primitive)) return is_matmul(primitive) ? 2 : 3;
  return std::holds_alternative<MapPrimitive>(primitive) ? 0 : 1;
}

class Probe {
 public:
  Probe(BackendPtr backend, BackendPtr cpu) : backend_(std::move(backend)), cpu_(std::move(cpu)) {}

  DeviceCosts measure() const {
    constexpr int kLaunches = 32;
    constexpr std::int64_t kSide = 256;
    DeviceCosts costs;
    const Tensor tiny = filled({4});
    const double alone = seconds_for(Unary{UnaryOp::Neg}, {tiny}, 1);
    costs.per_launch = std::max(seconds_for(Unary{UnaryOp::Neg}, {tiny}, kLaunches) - alone, 0.0) /
                       (kLaunches - 1);
    const auto per_unit = [&](const Operator& op, const std::vector<Tensor>& inputs, double units) {
      return std::max(seconds_for(op, inputs, 1) - alone, 0.0) / units;
    };

    const Tensor large = filled({4 * kSide, 4 * kSide});
    const Tensor square = filled({kSide, kSide});
    const auto elements = static_cast<double>(large.size());
    costs.per_byte = per_unit(Unary{UnaryOp::Neg}, {large}, 2 * sizeof(float) * elements);
    costs.per_elementary_function = per_unit(Activation{ActivationOp::Tanh}, {large}, elements);
    costs.per_flop = {
        // A lone cheap operator only waits for memory. An elementary function is some twenty of
        // them.
        costs.per_elementary_function / 20,
        per_unit(Reduce{.axes = {1}}, {large}, elements),
        per_unit(MatMul{}, {square, square}, 2.0 * kSide * kSide * kSide),
        per_unit(Convolution{}, {filled({1, 32, 42, 42}), filled({32, 32, 3, 3})},
                 2.0 * 32 * 40 * 40 * 32 * 9),
    };
    if (!backend_->is_host()) measure_transfers(costs, tiny, large, alone);
    return costs;
  }

 private:
  Tensor filled(const Dims& shape) const {
    const Tensor tensor = allocate_tensor({DataType::Float, shape}, cpu_);
    std::fill_n(reinterpret_cast<float*>(Internal::state(tensor).buffer->host_data()),
                tensor.size(), 0.5F);
    return transfer(tensor, backend_);
  }

  // The least of a few tries; the first pays for whatever is done only once.
  template <class Action>
  double least_seconds(const Action& action) const {
    double least = std::numeric_limits<double>::infinity();
    for (int attempt = 0; attempt < 4; ++attempt) {
      const auto start = std::chrono::steady_clock::now();
      action();
      backend_->finish();
      least = std::min(
          least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return least;
  }

  double seconds_for(const Operator& op, const std::vector<Tensor>& inputs, int times) const {
    const BoundOperator bound = bind_operator(op, inputs, {});
    return least_seconds([&] {
      for (int run = 0; run < times; ++run) bound.run();
    });
  }

  void measure_transfers(DeviceCosts& costs, const Tensor& tiny, const Tensor& large,
                         double round_trip) const {
    const std::size_t many = byte_size(large.info());
    const BufferPtr host = allocate_host(many);
    const auto copy = [&](const Tensor& tensor, bool is_download) {
      const BufferRange there{*backend_, Internal::state(tensor).buffer};
      const BufferRange here{*cpu_, host};
      return least_seconds([&] {
        copy_bytes(is_download ? there : here, is_download ? here : there,
                   byte_size(tensor.info()));
      });
    };
    costs.per_download = copy(tiny, true) + std::max(round_trip - costs.per_launch, 0.0);
    costs.per_upload = copy(tiny, false);
    const double down = copy(large, true);
    costs.per_transferred_byte = (down + copy(large, false)) / (2 * static_cast<double>(many));
  }

  BackendPtr backend_;
  BackendPtr cpu_;
};

}  // namespace

double DeviceCosts::of(const KernelSpec& spec) const {
  const Work work = work_of(spec);
  const double computing = work.flops * per_flop[rate_number(spec.primitive)] +
                           work.elementary_functions * per_elementary_function;
  return per_launch + std::max(work.bytes * per_byte, computing);
}

DeviceCosts costs_of(const BackendPtr& backend, const BackendPtr& cpu) {
  const DeviceInfo& info = backend->info();
  const std::string key = fmt::format("costs {}\n{}\n{}\n{}\n{}\n{}", kCacheVersion, info.name,
                                      info.hardware, info.driver, info.limits, info.threads);
  DeviceCosts costs;
  if (const std::optional<std::string> stored = load_cached(key);
      stored && stored->size() == sizeof costs) {
    std::memcpy(static_cast<void*>(&costs), stored->data(), sizeof costs);
    return costs;
  }
  costs = Probe(backend, cpu).measure();
  store_cached(key, {reinterpret_cast<const char*>(&costs), sizeof costs});
  return costs;
}

}  // namespace tercet
