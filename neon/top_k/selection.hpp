// Keeps the k least of a stream of keys. Once it has k, a key must be below the greatest of those
// to be looked at, and vector code passes over the rest. Up to kFew are kept sorted by insertion.
// More are kept in the stream's order, pruned whenever they have doubled, and sorted at the end, so
// that the time is linear in the stream's length.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "neon/top_k/keys.hpp"

namespace tercet::neon {

template <class Key>
class Selection {
 public:
  struct Entry {
    Key key;
    Key index;
  };

  static std::int64_t memory_bytes(std::int64_t k, std::int64_t length) {
    return 2 * capacity(k, length) * sizeof(Entry) + kMostSifted * sizeof(Key);
  }

  /// For a stream of `length` keys.
  Selection(std::int64_t k, std::int64_t length, const KeyFunctions<Key>& functions,
            std::byte* memory)
      : k_(k),
        functions_(functions),
        entries_(reinterpret_cast<Entry*>(memory)),
        spare_(entries_ + capacity(k, length)),
        positions_(reinterpret_cast<Key*>(spare_ + capacity(k, length))) {}

  void add(const Key* keys, std::int64_t count) {
    std::int64_t done = 0;
    for (; done < count && seen_ + done < k_; ++done) take({keys[done], index_of(done)});
    if (seen_ < k_ && seen_ + done == k_) bound_ = std::ranges::max(entries(), {}, &Entry::key).key;
    while (done < count) {
      // The bound tightens fastest at first.
      const std::int64_t run = std::min({count - done, kMostSifted, std::max(seen_ + done, kFew)});
      const std::int64_t found = functions_.find_below(keys + done, run, bound_, positions_);
      for (const Key position : std::span(positions_, found)) {
        const Key key = keys[done + position];
        if (key < bound_) take({key, index_of(done + position)});
      }
      done += run;
    }
    seen_ += count;
  }

  /// The k entries in order of key, and then of index.
  std::span<const Entry> finish() {
    if (k_ <= kFew) return entries();
    if (size_ > k_) prune();
    if (k_ >= kWorthRadixSort) {
      radix_sort();
    } else {
      std::sort(entries_, entries_ + k_, [](Entry a, Entry b) {
        return std::pair(a.key, a.index) < std::pair(b.key, b.index);
      });
    }
    return entries();
  }

 private:
  static constexpr std::int64_t kFew = 32;
  static constexpr std::int64_t kMostSifted = 512;
  static constexpr std::int64_t kWorthRadixSort = 128;

  static std::int64_t capacity(std::int64_t k, std::int64_t length) {
    return std::min(2 * k, length);
  }

  std::span<Entry> entries() const { return {entries_, static_cast<std::size_t>(size_)}; }
  Key index_of(std::int64_t position) const { return static_cast<Key>(seen_ + position); }

  void take(Entry entry) {
    if (k_ > kFew) {
      entries_[size_++] = entry;
      if (size_ == 2 * k_) prune();
      return;
    }
    size_ = std::min(size_ + 1, k_);
    std::int64_t place = size_ - 1;
    for (; place > 0 && entry.key < entries_[place - 1].key; --place) {
      entries_[place] = entries_[place - 1];
    }
    entries_[place] = entry;
    bound_ = entries_[size_ - 1].key;
  }

  // Leaves the k least in their order.
  void prune() {
    Key* const keys = reinterpret_cast<Key*>(spare_);
    std::ranges::transform(entries(), keys, &Entry::key);
    std::nth_element(keys, keys + k_ - 1, keys + size_);
    bound_ = keys[k_ - 1];
    std::int64_t ties = std::count(keys, keys + k_, bound_);
    std::int64_t kept = 0;
    for (const Entry entry : entries()) {
      entries_[kept] = entry;
      const bool is_kept_tie = entry.key == bound_ && ties-- > 0;
      kept += entry.key < bound_ || is_kept_tie ? 1 : 0;
    }
    size_ = kept;
  }

  // Stable, a byte at a time. It skips the bytes in which all keys agree.
  void radix_sort() {
    Key differing = 0;
    for (const Entry entry : entries()) differing |= entry.key ^ entries_[0].key;
    for (std::size_t shift = 0; shift < 8 * sizeof(Key); shift += 8) {
      const auto digit = [shift](Key key) { return key >> shift & 0xFF; };
      if (digit(differing) == 0) continue;
      std::array<Key, 256> places{};
      for (const Entry entry : entries()) ++places[digit(entry.key)];
      Key total = 0;
      for (Key& place : places) total += std::exchange(place, total);
      for (const Entry entry : entries()) spare_[places[digit(entry.key)]++] = entry;
      std::swap(entries_, spare_);
    }
  }

  std::int64_t k_;
  const KeyFunctions<Key>& functions_;
  Entry* entries_;
  Entry* spare_;
  Key* positions_;
  std::int64_t size_ = 0;
  std::int64_t seen_ = 0;
  Key bound_ = 0;
};

}  // namespace tercet::neon
