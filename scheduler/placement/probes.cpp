#include "scheduler/placement/probes.hpp"

#include <algorithm>
#include <deque>
#include <limits>

#include "scheduler/direct.hpp"

namespace tercet {
namespace {

// An idle Mali runs at a fraction of its top clock, and Linux looks at its load only every 50 ms
// (panfrost_devfreq.c, panthor_devfreq.c). So each round of timings follows longer than that under
// full load, and there are enough rounds for a governor that goes up in steps.
constexpr std::chrono::milliseconds kLoadBeforeEachRound{60};
constexpr int kProbeRounds = 5;

class Probes {
 public:
  Probes(BackendPtr backend, BackendPtr cpu, const ProbeClock& now)
      : backend_(std::move(backend)), cpu_(std::move(cpu)), now_(now) {}

  Tensor filled(const Dims& shape) const {
    const Tensor tensor = allocate_tensor({DataType::Float, shape}, cpu_);
    std::fill_n(reinterpret_cast<float*>(Internal::state(tensor).buffer->host_data()),
                tensor.size(), 0.5F);
    return transfer(tensor, backend_);
  }

  // These two give the least seconds that it takes, once run() has returned. Kernels are compiled
  // here, so that the device does not fall idle between timings.
  const double& add_kernel(const Operator& op, const std::vector<Tensor>& inputs, int times = 1) {
    const auto bound = std::make_shared<BoundOperator>(bind_operator(op, inputs, {}));
    return add([bound, times] {
      for (int run = 0; run < times; ++run) bound->run();
    });
  }
  const double& add_transfer(const Tensor& tensor, bool is_download) {
    return add([this, tensor, is_download, host = allocate_host(byte_size(tensor.info()))] {
      const BufferRange there{*backend_, Internal::state(tensor).buffer};
      const BufferRange here{*cpu_, host};
      copy_bytes(is_download ? there : here, is_download ? here : there, host->size());
    });
  }

  void run(const BoundOperator& load) {
    for (Timed& each : timed_) time(each);  // The first run pays for whatever is done only once.
    for (int round = 0; round < kProbeRounds; ++round) {
      keep_busy(load);
      for (Timed& each : timed_) time(each);
    }
  }

 private:
  struct Timed {
    std::function<void()> action;
    double least_seconds = std::numeric_limits<double>::infinity();
  };

  const double& add(std::function<void()> action) {
    return timed_.emplace_back(Timed{std::move(action)}).least_seconds;
  }

  void time(Timed& timed) const {
    const auto start = now_();
    timed.action();
    backend_->finish();
    timed.least_seconds = std::min(timed.least_seconds, (now_() - start).count());
  }

  // In ever longer batches, so that the waits between them leave even a fast GPU few gaps.
  void keep_busy(const BoundOperator& load) const {
    const auto end = now_() + kLoadBeforeEachRound;
    for (int batch = 1; now_() < end; batch += (batch + 1) / 2) {
      for (int run = 0; run < batch; ++run) load.run();
      backend_->finish();
    }
  }

  BackendPtr backend_;
  BackendPtr cpu_;
  const ProbeClock& now_;
  std::deque<Timed> timed_;  // Its elements never move.
};

}  // namespace

DeviceCosts measure_costs(const BackendPtr& backend, const BackendPtr& cpu, const ProbeClock& now) {
  constexpr int kLaunches = 32;
  constexpr std::int64_t kSide = 256;
  Probes probes(backend, cpu, now);
  const Tensor tiny = probes.filled({4});
  const Tensor large = probes.filled({4 * kSide, 4 * kSide});
  const std::vector<Tensor> squares(2, probes.filled({kSide, kSide}));
  const double& round_trip = probes.add_kernel(Unary{UnaryOp::Neg}, {tiny});
  const double& launches = probes.add_kernel(Unary{UnaryOp::Neg}, {tiny}, kLaunches);
  const double& negation = probes.add_kernel(Unary{UnaryOp::Neg}, {large});
  const double& function = probes.add_kernel(Activation{ActivationOp::Tanh}, {large});
  const double& reduction = probes.add_kernel(Reduce{.axes = {1}}, {large});
  const double& product = probes.add_kernel(MatMul{}, squares);
  const double& convolution = probes.add_kernel(
      Convolution{}, {probes.filled({1, 32, 42, 42}), probes.filled({32, 32, 3, 3})});
  const double& tiny_download = probes.add_transfer(tiny, true);
  const double& tiny_upload = probes.add_transfer(tiny, false);
  const double& large_download = probes.add_transfer(large, true);
  const double& large_upload = probes.add_transfer(large, false);
  probes.run(bind_operator(MatMul{}, squares, {}));

  const auto per_unit = [&](double seconds, double units) {
    return std::max(seconds - round_trip, 0.0) / units;
  };
  const auto elements = static_cast<double>(large.size());
  const double bytes = sizeof(float) * elements;
  DeviceCosts costs;
  costs.per_launch = per_unit(launches, kLaunches - 1);
  costs.per_byte = per_unit(negation, 2 * bytes);
  costs.per_elementary_function = per_unit(function, elements);
  costs.per_flop = {
      // A lone cheap operator only waits for memory. An elementary function is some twenty of them.
      costs.per_elementary_function / 20,
      per_unit(reduction, elements),
      per_unit(product, 2.0 * kSide * kSide * kSide),
      per_unit(convolution, 2.0 * 32 * 40 * 40 * 32 * 9),
  };
  if (backend->is_host()) return costs;
  costs.per_download = tiny_download + std::max(round_trip - costs.per_launch, 0.0);
  costs.per_upload = tiny_upload;
  costs.per_transferred_byte = (large_download + large_upload) / (2 * bytes);
  return costs;
}

}  // namespace tercet
