#include "shaders/tuning/tuner.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <random>

#include "core/base/fail.hpp"
#include "core/kernels/kernel_steps.hpp"
#include "core/tensor/types.hpp"

namespace tercet::shaders {
namespace {

constexpr int kTurns = 7;
constexpr double kSecondsPerTurn = 2e-3;
constexpr double kClearWin = 0.95;  // Less of a gain may be noise.

// Extents are rounded up to powers of two, so that like shapes share a winner.
std::string rounded_shape(const View& view) {
  Dims shape = view.shape;
  for (std::int64_t& extent : shape) extent = std::bit_ceil<std::uint64_t>(extent);
  return (view.is_contiguous() ? " " : " strided") + to_string(shape);
}

// Users' files hold these, so the form must stay.
std::string key_of(const KernelSpec& spec) {
  std::string key = name_of(steps_of(spec));
  for (const View& input : spec.inputs) key += rounded_shape(input);
  return key + " ->" + rounded_shape(spec.output);
}

// So that neither a change of folder nor replacing a link sends the winners elsewhere.
std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::path found =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : found;
}

// Floats are small and of either sign, so that no slow path is timed and no activation saturates.
BufferPtr made_up_buffer(DataType type, std::size_t bytes, Backend& backend,
                         std::minstd_rand& random) {
  constexpr std::size_t kPeriod = 4099;  // Elements.
  const std::size_t size = std::min<std::size_t>(size_of(type), 8);
  std::vector<std::byte> pattern(kPeriod * size);
  for (std::size_t i = 0; i < kPeriod; ++i) {
    const double real = std::uniform_real_distribution(-0.25, 0.25)(random);
    const std::uint64_t bits = kFloats.contains(type)
                                   ? element_bits(type, real)
                                   : random() % (type == DataType::Bool ? 2 : 100);
    std::memcpy(&pattern[i * size], &bits, size);
  }
  std::vector<std::byte> contents(bytes);
  for (std::size_t at = 0; at < bytes; at += pattern.size())
    std::copy_n(pattern.begin(), std::min(pattern.size(), bytes - at), contents.begin() + at);
  BufferPtr buffer = backend.allocate(bytes);
  backend.upload(contents, buffer, 0);
  return buffer;
}

// Runs one kernel's shapes against each other, on buffers of its own.
class Contest {
 public:
  Contest(const KernelSpec& spec, const PassPlan& usual, const Workshop& workshop)
      : workshop_(workshop), backend_(workshop.backend), usual_(workshop.build(usual)) {
    usual_shape_.tile = usual.tile;
    std::map<Slot, std::size_t> sizes;
    for (const Pass& pass : usual.passes) {
      for (const Piece& piece : pass.pieces) {
        for (const auto& [slot, offset, bytes] : piece.bindings)
          sizes[slot] = std::max<std::size_t>(sizes[slot], offset + bytes);
      }
    }
    std::vector<View> inputs = spec.inputs;
    if (spec.store)
      inputs.insert(inputs.end(), spec.store->inputs.begin(), spec.store->inputs.end());
    std::minstd_rand random;
    for (const auto& [slot, bytes] : sizes) {
      if (slot < 0) continue;
      bindings_.inputs.resize(slot + 1);
      bindings_.inputs[slot] = made_up_buffer(inputs[slot].type, bytes, backend_, random);
    }
    bindings_.workspace = backend_.allocate(usual_.workspace_bytes);
    bindings_.output = backend_.allocate(sizes[kOutputSlot]);
    expected_ = output_of(usual_);
    repeats_ = static_cast<int>(kSecondsPerTurn / seconds_of(usual_)) + 1;
  }

  const KernelShape& usual_shape() const { return usual_shape_; }

  /// Of those that give the very bits of the default. They all run in each round, so a change in
  /// the machine's load or clock meets them alike.
  KernelShape fastest_of(std::span<const KernelShape> shapes) const {
    std::vector<std::pair<KernelShape, Routine>> entries;
    for (const KernelShape& shape : shapes) {
      std::optional<Routine> routine = workshop_.try_to_build(shape);
      if (routine && routine->workspace_bytes <= bindings_.workspace->size() &&
          output_of(*routine) == expected_)
        entries.emplace_back(shape, std::move(*routine));
    }
    if (entries.empty()) return usual_shape_;
    std::vector<double> shares(entries.size());  // Of each round's time.
    std::vector<double> seconds(entries.size());
    for (int turn = 0; turn < kTurns; ++turn) {
      for (std::size_t i = 0; i < entries.size(); ++i) seconds[i] = seconds_of(entries[i].second);
      const double total = std::reduce(seconds.begin(), seconds.end());
      for (std::size_t i = 0; i < entries.size(); ++i) shares[i] += seconds[i] / total;
    }
    return entries[std::ranges::min_element(shares) - shares.begin()].first;
  }

  /// The fastest of many may just have been lucky, so it meets the default in fresh rounds. It wins
  /// if it is clearly faster in all of those but one.
  Winner final_round(const KernelShape& shape) const {
    const std::optional<Routine> routine =
        shape == usual_shape_ ? std::nullopt : workshop_.try_to_build(shape);
    double own = INFINITY;
    double usual = INFINITY;
    int wins = 0;
    for (int turn = 0; turn < kTurns; ++turn) {
      const double usual_now = seconds_of(usual_);
      const double own_now = routine ? seconds_of(*routine) : usual_now;
      wins += own_now < kClearWin * usual_now ? 1 : 0;
      usual = std::min(usual, usual_now);
      own = std::min(own, own_now);
    }
    const bool has_won = wins >= kTurns - 1 && own < usual;
    return {has_won ? shape : usual_shape_, 1e6 * (has_won ? own : usual), 1e6 * usual};
  }

 private:
  void run(const Routine& routine) const {
    for (const auto& kernel : routine.kernels) kernel->run(bindings_, kernel->window(), {});
  }

  std::vector<std::byte> output_of(const Routine& routine) const {
    std::vector<std::byte> bytes(bindings_.output->size());
    backend_.upload(bytes, bindings_.output, 0);
    run(routine);
    backend_.download(bindings_.output, 0, bytes);
    return bytes;
  }

  double seconds_of(const Routine& routine) const {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats_; ++i) run(routine);
    backend_.finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
           repeats_;
  }

  const Workshop& workshop_;
  Backend& backend_;
  Routine usual_;
  KernelShape usual_shape_;
  Bindings bindings_;
  std::vector<std::byte> expected_;
  int repeats_ = 1;
};

// The tile first, and then the group for that tile.
Winner find_winner(const KernelSpec& spec, const PassPlan& usual, const Workshop& workshop) {
  const Contest contest(spec, usual, workshop);
  KernelShape best = contest.usual_shape();
  std::vector<KernelShape> shapes;
  if (is_product(spec.primitive)) {
    for (const TileShape& tile : kTileShapes) shapes.push_back({.tile = tile});
    best = contest.fastest_of(shapes);
  }
  shapes.clear();
  for (const std::uint32_t size : kGroupSizes) shapes.push_back({size, best.tile});
  return contest.final_round(contest.fastest_of(shapes));
}

}  // namespace

std::optional<Routine> Workshop::try_to_build(const KernelShape& shape) const {
  try {
    return build(plan(shape));
  } catch (const Error&) {
    return std::nullopt;  // Such as a group with too many registers.
  }
}

Tuner::Tuner(const std::filesystem::path& file, bool tunes, DeviceInfo device)
    : file_(resolved(file)), tunes_(tunes), device_(std::move(device)) {
  std::error_code ignored;  // Writing fails too, and says why.
  if (tunes_ && !std::filesystem::exists(file_, ignored)) store_winners(file_, device_, {});
  winners_ = load_winners(file_, device_);
}

KernelShape Tuner::shape_for(const KernelSpec& spec, const PassPlan& usual,
                             const Workshop& workshop) {
  const std::string key = key_of(spec);
  const std::scoped_lock lock(mutex_);
  if (const auto known = winners_.find(key); known != winners_.end()) {
    ++hits_;
    // An entry that did not beat the default of its day does not displace today's.
    return known->second.has_won() ? known->second.shape : KernelShape();
  }
  if (!tunes_) return {};
  const Winner winner = find_winner(spec, usual, workshop);
  store_winners(file_, device_, {{key, winner}});
  winners_[key] = winner;
  ++tuned_;
  return winner.has_won() ? winner.shape : KernelShape();
}

void Tuner::count(DeviceCounters& counters) const {
  const std::scoped_lock lock(mutex_);
  counters.kernels_tuned = tuned_;
  counters.tuning_hits = hits_;
}

}  // namespace tercet::shaders
