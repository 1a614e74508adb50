// Times select and cast at each element width beside memcpy, on one CPU thread, and prints
// Markdown. Bandwidth counts every byte that is read or written.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <random>
#include <vector>

#include "tercet/tercet.hpp"
#include "timing.hpp"

namespace {

using namespace tercet;
using namespace tercet::benchmarks;
using enum DataType;

constexpr std::int64_t kElements = 1 << 24;
constexpr int kRounds = 21;

class Bench {
 public:
  Bench() {
    std::mt19937 random(1);
    for (std::uint8_t& value : numbers_.data<std::uint8_t>()) value = random() % 100;
    std::memset(copy_from_.bytes().data(), 1, copy_from_.bytes().size());
    std::memset(copy_to_.bytes().data(), 1, copy_to_.bytes().size());
  }

  Tensor values(DataType type) const { return cast(numbers_, type); }

  /// The operator's bandwidth over that of a memcpy which moves as many bytes, taking turns.
  double share_of_copy(const Operator& op, const std::vector<Tensor>& inputs) {
    const Tensor output = compute(op, inputs);
    std::size_t bytes = output.bytes().size();
    for (const Tensor& input : inputs) bytes += input.bytes().size();
    const auto copy = [&] {
      std::memcpy(copy_to_.bytes().data(), copy_from_.bytes().data(), bytes / 2);
    };
    const auto run = [&] { compute_into(op, inputs, output); };
    const std::vector<double> times = median_seconds(
        {[&] { return seconds_for(copy); }, [&] { return seconds_for(run); }}, kRounds);
    copy_rates_.push_back(static_cast<double>(bytes) / times[0] / 1e9);
    return times[0] / times[1];
  }

  double copy_rate() const { return median(copy_rates_); }

 private:
  Device cpu_ = Device::open("cpu", {.threads = 1});
  Tensor numbers_ = Tensor::empty({Uint8, {kElements}}, cpu_);
  Tensor copy_from_ =
      Tensor::empty({Uint8, {25 * kElements}});  // Half of the widest select's bytes.
  Tensor copy_to_ = Tensor::empty(copy_from_.info());
  std::vector<double> copy_rates_;
};

void print_table() {
  const std::vector types{Bool,   Int8,  Uint8, Int16,  Uint16, Float16,   BFloat16,  Int32,
                          Uint32, Float, Int64, Uint64, Double, Complex64, Complex128};
  Bench bench;
  double least = 1e9;
  const auto print_cell = [&](double share) {
    least = std::min(least, share);
    fmt::print(" {:.0f} |", 100 * share);
    std::fflush(stdout);
  };

  fmt::print("| From | select |");
  for (const DataType to : types) fmt::print(" {} |", to_string(to));
  fmt::print("\n|---|--:|");
  for (std::size_t i = 0; i < types.size(); ++i) fmt::print("--:|");
  const Tensor condition = less(bench.values(Uint8), 50);
  for (const DataType from : types) {
    const Tensor x = bench.values(from);
    fmt::print("\n| {} |", to_string(from));
    print_cell(bench.share_of_copy(Select{}, {condition, x, copy(x)}));
    for (const DataType to : types) print_cell(bench.share_of_copy(Cast{to}, {x}));
  }
  fmt::print("\n\nThe least is {:.0f}%. The median memcpy moved {:.1f} GB/s.\n", 100 * least,
             bench.copy_rate());
}

}  // namespace

int main() {
  try {
    print_table();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
