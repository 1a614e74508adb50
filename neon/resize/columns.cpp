#include "neon/resize/columns.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace tercet::neon::resizing {
namespace {

// Shuffles take several times the memory of the row that they make.
constexpr std::int64_t kMaxShuffles = 8192;

// Plans the shuffles for one vector of output. Each shuffle takes the next tap of every element
// that it can reach, and gives zero for the others, with a weight of -0 that changes no bit of any
// sum.
class VectorPlanner {
 public:
  VectorPlanner(const AxisTaps& columns, std::int64_t lanes, std::int64_t size, std::int64_t start)
      : size_(size), cell_bytes_(lanes * size) {
    for (std::int64_t at = start; at < start + kShuffleBytes; at += size) {
      elements_.push_back({columns.of(at / cell_bytes_), at % cell_bytes_});
    }
  }

  bool is_done() const {
    return std::all_of(elements_.begin(), elements_.end(),
                       [](const Element& element) { return element.taps.empty(); });
  }

  Shuffle take_next(std::int64_t input_bytes) {
    Shuffle next{.offset = input_bytes - kShuffleBytes};
    for (const Element& element : elements_) {
      if (!element.taps.empty()) next.offset = std::min(next.offset, source_of(element));
    }
    next.bytes.fill(Shuffle::kZero);
    for (std::int64_t i = 0; i < std::ssize(elements_); ++i) {
      Element& element = elements_[i];
      const bool is_reached =
          !element.taps.empty() && source_of(element) - next.offset < kShuffleBytes;
      set_weight(next, i, is_reached ? element.taps[0].weight : -0.0);
      if (!is_reached) continue;
      std::uint8_t* const bytes = &next.bytes[i * size_];
      std::iota(bytes, bytes + size_, source_of(element) - next.offset);
      element.taps = element.taps.subspan(1);
    }
    return next;
  }

 private:
  struct Element {
    std::span<const Tap> taps;  // Those still to take.
    std::int64_t byte_in_cell;
  };

  std::int64_t source_of(const Element& element) const {
    return element.taps[0].index * cell_bytes_ + element.byte_in_cell;
  }

  // Elements of other sizes are only moved.
  void set_weight(Shuffle& shuffle, std::int64_t element, double weight) const {
    std::byte* const to = &shuffle.weights[element * size_];
    const auto narrow = static_cast<float>(weight);
    if (size_ == sizeof(narrow)) std::memcpy(to, &narrow, sizeof(narrow));
    if (size_ == sizeof(weight)) std::memcpy(to, &weight, sizeof(weight));
  }

  std::int64_t size_;
  std::int64_t cell_bytes_;
  std::vector<Element> elements_;
};

}  // namespace

ColumnResampler::ColumnResampler(const AxisTaps& columns, std::int64_t extent, std::int64_t lanes,
                                 DataType type, bool moves_bits)
    : columns_(&columns),
      lanes_(lanes),
      cell_bytes_(lanes * static_cast<std::int64_t>(size_of(type))),
      moves_bits_(moves_bits),
      blends_(blend_functions(type)) {
  if (plan_shuffles(extent * cell_bytes_)) return;
  for (std::int64_t x = 0; moves_bits && x < columns.outputs(); ++x) {
    offsets_.push_back(columns.of(x).empty() ? 0 : columns.of(x)[0].index * cell_bytes_);
  }
}

bool ColumnResampler::plan_shuffles(std::int64_t input_bytes) {
  const std::int64_t bytes = columns_->outputs() * cell_bytes_;
  const std::int64_t most = kMaxShuffles * kShuffleBytes / bytes;
  if (cell_bytes_ >= kShuffleBytes || std::min(input_bytes, bytes) < kShuffleBytes || most == 0) {
    return false;
  }
  const auto planner_at = [&](std::int64_t start) {
    return VectorPlanner(*columns_, lanes_, cell_bytes_ / lanes_,
                         std::min(start, bytes - kShuffleBytes));
  };
  for (std::int64_t start = 0; start < bytes; start += kShuffleBytes) {
    std::int64_t count = 0;
    for (VectorPlanner vector = planner_at(start); !vector.is_done();
         vector.take_next(input_bytes)) {
      if (++count > most) return false;
    }
    per_vector_ = std::max(per_vector_, count);
  }
  for (std::int64_t start = 0; start < bytes; start += kShuffleBytes) {
    VectorPlanner vector = planner_at(start);
    for (std::int64_t i = 0; i < per_vector_; ++i)
      shuffles_.push_back(vector.take_next(input_bytes));
  }
  return true;
}

void ColumnResampler::run(const std::byte* from, std::byte* to) const {
  if (!shuffles_.empty()) {
    const ShuffleFunction function = moves_bits_ ? moves_.pick : blends_.blend_shuffled;
    function(from, shuffles_.data(), per_vector_, to, columns_->outputs() * cell_bytes_);
  } else if (moves_bits_) {
    moves_.copy_cells(from, offsets_, to, cell_bytes_);
  } else {
    blends_.blend_cells(from, *columns_, lanes_, to);
  }
}

}  // namespace tercet::neon::resizing
