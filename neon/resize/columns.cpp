#include "neon/resize/columns.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

namespace tercet::neon::resizing {
namespace {

// Shuffles take several times the memory of the row that they make.
constexpr std::int64_t kMaxShuffles = 8192;

// Tap number `tap` of the bytes of output from `start`, if one shuffle can fetch it. Where a column
// has fewer taps, it gives zero.
std::optional<Shuffle> shuffle_for(const AxisTaps& columns, std::int64_t cell_bytes,
                                   std::int64_t input_bytes, std::int64_t start, std::int64_t tap) {
  constexpr std::int64_t kNone = -1;
  std::array<std::int64_t, kShuffleBytes> sources{};
  Shuffle shuffle{.offset = input_bytes - kShuffleBytes};
  for (std::int64_t i = 0; i < kShuffleBytes; ++i) {
    const std::span<const Tap> taps = columns.of((start + i) / cell_bytes);
    sources[i] =
        tap < std::ssize(taps) ? taps[tap].index * cell_bytes + (start + i) % cell_bytes : kNone;
    if (sources[i] != kNone) shuffle.offset = std::min(shuffle.offset, sources[i]);
  }
  for (std::int64_t i = 0; i < kShuffleBytes; ++i) {
    if (sources[i] - shuffle.offset >= kShuffleBytes) return std::nullopt;
    shuffle.bytes[i] = sources[i] == kNone ? Shuffle::kZero : sources[i] - shuffle.offset;
  }
  return shuffle;
}

// A missing tap weighs -0, so that its term changes no bit of any sum.
template <class T>
WeighedShuffle with_weights(const Shuffle& shuffle, const AxisTaps& columns,
                            std::int64_t cell_bytes, std::int64_t start, std::int64_t tap) {
  WeighedShuffle weighed{shuffle};
  for (std::int64_t i = 0; i < kShuffleBytes; i += sizeof(T)) {
    const std::span<const Tap> taps = columns.of((start + i) / cell_bytes);
    const auto weight = static_cast<T>(tap < std::ssize(taps) ? taps[tap].weight : -0.0);
    std::memcpy(&weighed.weights[i], &weight, sizeof(T));
  }
  return weighed;
}

}  // namespace

ColumnResampler::ColumnResampler(const AxisTaps& columns, std::int64_t extent, std::int64_t lanes,
                                 DataType type, bool moves_bits)
    : columns_(&columns),
      lanes_(lanes),
      cell_bytes_(lanes * static_cast<std::int64_t>(size_of(type))),
      moves_bits_(moves_bits),
      blends_(blend_functions(type)) {
  if (plan_shuffles(extent * cell_bytes_, type)) return;
  picks_.clear();
  weighed_.clear();
  for (std::int64_t x = 0; moves_bits && x < columns.outputs(); ++x) {
    offsets_.push_back(columns.of(x).empty() ? 0 : columns.of(x)[0].index * cell_bytes_);
  }
}

bool ColumnResampler::plan_shuffles(std::int64_t input_bytes, DataType type) {
  const std::int64_t bytes = columns_->outputs() * cell_bytes_;
  if (cell_bytes_ >= kShuffleBytes || std::min(input_bytes, bytes) < kShuffleBytes ||
      bytes / kShuffleBytes * columns_->most_taps() > kMaxShuffles) {
    return false;
  }
  const auto weigh = type == DataType::Double ? with_weights<double> : with_weights<float>;
  for (std::int64_t next = 0; next < bytes; next += kShuffleBytes) {
    const std::int64_t start = std::min(next, bytes - kShuffleBytes);
    for (std::int64_t tap = 0; tap < columns_->most_taps(); ++tap) {
      const auto shuffle = shuffle_for(*columns_, cell_bytes_, input_bytes, start, tap);
      if (!shuffle) return false;
      if (moves_bits_) {
        picks_.push_back(*shuffle);
      } else {
        weighed_.push_back(weigh(*shuffle, *columns_, cell_bytes_, start, tap));
      }
    }
  }
  return true;
}

void ColumnResampler::run(const std::byte* from, std::byte* to) const {
  const std::int64_t bytes = columns_->outputs() * cell_bytes_;
  if (!picks_.empty()) {
    moves_.pick(from, picks_.data(), to, bytes);
  } else if (moves_bits_) {
    moves_.copy_cells(from, offsets_, to, cell_bytes_);
  } else if (!weighed_.empty()) {
    blends_.blend_shuffled(from, weighed_.data(), columns_->most_taps(), to, bytes);
  } else {
    blends_.blend_cells(from, *columns_, lanes_, to);
  }
}

}  // namespace tercet::neon::resizing
