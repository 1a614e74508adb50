#include "sweep/sweep.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>
#include <future>
#include <iterator>
#include <span>

#include "sweep/hard_inputs.hpp"
#include "sweep/reference_values.hpp"
#include "tercet/functions.hpp"

namespace tercet::sweep {
namespace {

// Magnitudes per call of the operator. A batch stays in the L2 cache.
constexpr std::int64_t kBatch = 1 << 14;
constexpr std::int64_t kMagnitudes = std::int64_t{1} << 31;

// One thread's share of a sweep.
class Worker {
 public:
  Worker(const ElementOpRow& row, const Device& device)
      : row_(row), device_(device), promise_(promise_of(row, device.info())) {}

  const Tally& tally() const { return tally_; }

  // Judges the operator at these ascending magnitudes and at their negatives.
  void judge(std::span<const float> magnitudes) {
    const std::size_t count = magnitudes.size();
    const Tensor input = Tensor::empty({DataType::Float, {2 * std::ssize(magnitudes)}});
    const std::span<float> x = input.data<float>();
    std::copy(magnitudes.begin(), magnitudes.end(), x.begin());
    std::transform(magnitudes.begin(), magnitudes.end(), &x[count], std::negate());

    Tensor output = compute(row_.descriptor(), {input.to(device_)}).to(Device());
    if (row_.gives_bool) output = cast(output, DataType::Float);

    exact_.resize(x.size());
    const std::span<double> exact = exact_;
    fill_reference(row_.op, magnitudes, exact.first(count), exact.last(count));
    tally_.judge(promise_, x, output.data<float>(), exact);
  }

  // Takes batches of the strided magnitudes until none is left.
  void judge_batches(std::atomic<std::int64_t>& next, std::uint32_t stride) {
    const std::int64_t total = (kMagnitudes + stride - 1) / stride;
    std::vector<float> magnitudes;
    for (std::int64_t first = 0; (first = next.fetch_add(kBatch)) < total;) {
      magnitudes.resize(std::min(kBatch, total - first));
      auto bits = static_cast<std::uint32_t>(first * stride);
      for (float& magnitude : magnitudes) {
        magnitude = std::bit_cast<float>(bits);
        bits += stride;
      }
      judge(magnitudes);
    }
  }

 private:
  const ElementOpRow& row_;
  const Device& device_;
  Promise promise_;
  std::vector<double> exact_;
  Tally tally_;
};

}  // namespace

std::vector<ElementOpRow> swept_operators() {
  const std::span<const ElementOpRow> all = element_ops();
  std::vector<ElementOpRow> rows;
  std::copy_if(all.begin(), all.end(), std::back_inserter(rows), [](const ElementOpRow& row) {
    return row.arity() == 1 && row.types.contains(DataType::Float);
  });
  return rows;
}

Promise promise_of(const ElementOpRow& row, const DeviceInfo& device) {
  return {row.op, device.kind == DeviceKind::Cpu ? row.ulps.cpu : row.ulps.gpu,
          device.flushes_subnormals};
}

Tally sweep_operator(const ElementOpRow& row, const Device& device, const SweepOptions& options) {
  Worker first(row, device);
  if (options.stride > 1) first.judge(hard_magnitudes());

  std::atomic<std::int64_t> next = 0;
  std::vector<std::future<Tally>> others;
  for (int thread = 1; thread < options.threads; ++thread) {
    others.push_back(std::async(std::launch::async, [&] {
      Worker worker(row, device);
      worker.judge_batches(next, options.stride);
      return worker.tally();
    }));
  }
  first.judge_batches(next, options.stride);

  Tally tally = first.tally();
  for (std::future<Tally>& other : others) tally.merge(other.get());
  return tally;
}

}  // namespace tercet::sweep
