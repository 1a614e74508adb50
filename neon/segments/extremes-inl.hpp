// The rule of fold.cpp for minima, maxima and their places. Included once per Highway target.
#if defined(TERCET_NEON_SEGMENTS_EXTREMES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_SEGMENTS_EXTREMES_INL
#undef TERCET_NEON_SEGMENTS_EXTREMES_INL
#else
#define TERCET_NEON_SEGMENTS_EXTREMES_INL
#endif

#include <limits>

#include "core/tensor/types.hpp"
#include "neon/segments/operand-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {

/// Finds the entry with the greatest key, a signed integer as wide as the elements.
template <class Key>
class ExtremeRule {
  using Limits = std::numeric_limits<Key>;

 public:
  /// The rank is the entry's number, inverted if the first of equal keys is to win.
  struct State {
    Key key;
    std::int64_t rank;
  };
  static constexpr std::int64_t kTile = kLanes<Key>;

  explicit ExtremeRule(const FoldJob& job)
      : values_(job.values, job.shape.values), positions_(job.positions), op_(job.shape.options) {
    const DataType type = job.shape.values.type;
    const bool seeks_least = op_.op == SegmentOp::Min || op_.op == SegmentOp::ArgMin;
    const double infinity = std::numeric_limits<double>::infinity();
    infinity_ = kFloats.contains(type) ? static_cast<Key>(element_bits(type, infinity)) : 0;
    of_nothing_ = static_cast<Key>(element_bits(type, seeks_least ? infinity : -infinity));
    key_flip_ = (kUnsignedIntegers.contains(type) ? Limits::min() : 0) ^ (seeks_least ? -1 : 0);
    rank_flip_ = op_.select_last_index ? 0 : -1;
  }

  static HWY_INLINE State identity() { return {Limits::min(), INT64_MIN}; }
  static HWY_INLINE void merge(State& best, const State& other) {
    if (other.key > best.key || (other.key == best.key && other.rank > best.rank)) best = other;
  }

  HWY_INLINE State fold_one(Window entries, std::int64_t row) const {
    const Tag<Key> d;
    Leaders leaders{hn::Set(d, Limits::min()), hn::Set(d, Limits::min())};
    for (std::int64_t e = entries.begin; e < entries.end; e += kLanes<Key>) {
      const std::int64_t left = entries.end - e;
      const auto exists = first_lanes<Key>(left);
      const Vector<Key> keys = keys_of(values_.load(values_.at(e, row, 0), 0, left));
      const Vector<Key> ranks = ranks_of(hn::Iota(d, static_cast<Key>(e - entries.begin)));
      leaders.challenge(hn::IfThenElse(exists, keys, leaders.keys),
                        hn::IfThenElse(exists, ranks, leaders.ranks));
    }
    const Vector<Key> best = hn::MaxOfLanes(d, leaders.keys);
    const Vector<Key> ranks =
        hn::IfThenElse(hn::Eq(leaders.keys, best), leaders.ranks, hn::Set(d, Limits::min()));
    return state_of(hn::GetLane(best), hn::GetLane(hn::MaxOfLanes(d, ranks)), entries);
  }

  HWY_INLINE void fold(Window entries, std::int64_t row, Window columns, State* states) const {
    const Tag<Key> d;
    Leaders leaders{hn::Set(d, Limits::min()), hn::Set(d, Limits::min())};
    for (std::int64_t e = entries.begin; e < entries.end; ++e) {
      leaders.challenge(keys_of(values_.load(values_.at(e, row, columns.begin), 2, columns.size())),
                        ranks_of(hn::Set(d, static_cast<Key>(e - entries.begin))));
    }
    Key keys[kTile];
    Key ranks[kTile];
    hn::StoreU(leaders.keys, d, keys);
    hn::StoreU(leaders.ranks, d, ranks);
    for (std::int64_t i = 0; i < columns.size(); ++i)
      merge(states[i], state_of(keys[i], ranks[i], entries));
  }

  HWY_INLINE void store(const State& best, Window entries, std::int64_t row, std::int64_t column,
                        std::byte* output, std::int64_t at) const {
    const bool is_empty = entries.size() == 0;
    const std::int64_t entry =
        is_empty ? 0 : std::clamp(best.rank ^ rank_flip_, entries.begin, entries.end - 1);
    const bool has_zeros = entries.size() < op_.length;
    const bool zero_wins = has_zeros && (is_empty || best.key < key_flip_);
    if (!finds_place()) {
      const Key* found = is_empty ? &of_nothing_ : values_.at(entry, row, column);
      std::memcpy(output + at * sizeof(Key), zero_wins ? &kZero : found, sizeof(Key));
      return;
    }
    std::int64_t place = op_.length > 0 ? positions_[entry] : is_empty ? -1 : entry - entries.begin;
    if (zero_wins || (has_zeros && best.key == key_flip_)) {
      const std::int64_t gap = gap_in(entries);
      if (zero_wins || (gap > place) == op_.select_last_index) place = gap;
    }
    reinterpret_cast<std::int64_t*>(output)[at] = place;
  }

 private:
  static constexpr Key kZero = 0;

  // The best so far in each lane. Ranks count from the start of the run.
  struct Leaders {
    HWY_INLINE void challenge(Vector<Key> new_keys, Vector<Key> new_ranks) {
      const auto wins =
          hn::Or(hn::Gt(new_keys, keys), hn::And(hn::Eq(new_keys, keys), hn::Gt(new_ranks, ranks)));
      keys = hn::IfThenElse(wins, new_keys, keys);
      ranks = hn::IfThenElse(wins, new_ranks, ranks);
    }

    Vector<Key> keys;
    Vector<Key> ranks;
  };

  HWY_INLINE bool finds_place() const { return op_.op >= SegmentOp::ArgMin; }

  // A NaN has the greatest key, and +0 has `key_flip_`. So has -0, where a place is sought.
  HWY_INLINE Vector<Key> keys_of(Vector<Key> bits) const {
    const Tag<Key> d;
    const Vector<Key> flip = hn::Set(d, key_flip_);
    if (infinity_ == 0) return hn::Xor(bits, flip);
    const Vector<Key> magnitude = hn::And(bits, hn::Set(d, Limits::max()));
    const Vector<Key> sign = hn::BroadcastSignBit(bits);
    Vector<Key> ordered = hn::Xor(magnitude, sign);
    if (finds_place()) ordered = hn::Sub(ordered, sign);
    return hn::IfThenElse(hn::Gt(magnitude, hn::Set(d, infinity_)), hn::Set(d, Limits::max()),
                          hn::Xor(ordered, flip));
  }

  HWY_INLINE Vector<Key> ranks_of(Vector<Key> numbers) const {
    return hn::Xor(numbers, hn::Set(Tag<Key>(), static_cast<Key>(rank_flip_)));
  }

  HWY_INLINE State state_of(Key key, std::int64_t rank_in_run, Window run) const {
    if (run.size() == 0) return identity();
    return {key, (run.begin + (rank_in_run ^ rank_flip_)) ^ rank_flip_};
  }

  // The first position with no entry, or the last. Up to it, entries fill the line from that end.
  std::int64_t gap_in(Window entries) const {
    const std::int64_t filled = first_failing({0, entries.size()}, [&](std::int64_t i) {
      return op_.select_last_index ? positions_[entries.end - 1 - i] == op_.length - 1 - i
                                   : positions_[entries.begin + i] == i;
    });
    return op_.select_last_index ? op_.length - 1 - filled : filled;
  }

  FoldOperand<Key> values_;
  IndexVector positions_;
  SegmentReduce op_;
  Key infinity_;  // 0 for integers.
  Key of_nothing_;
  Key key_flip_;
  std::int64_t rank_flip_;
};

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
