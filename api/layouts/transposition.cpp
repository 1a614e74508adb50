#include "api/layouts/transposition.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace tercet::layouts {
namespace {

constexpr std::int64_t kBuckets = 256;

std::int64_t crossing_lines(const Pattern& host) {
  return host.shape[is_by_columns(host.layout) ? 0 : 1];
}

class BucketSorter {
 public:
  explicit BucketSorter(Grouping grouping) : grouping_(std::move(grouping)) {}

  // A counting sort of the elements from `begin` on, which have these lines, less `first_line`.
  void sort(std::int64_t first_line, std::int64_t line_count, std::int64_t begin,
            std::span<const std::uint16_t> lines) {
    cursors_.assign(line_count, 0);
    elements_.resize(lines.size());
    for (std::int64_t i = 0; i < std::ssize(lines); ++i) {
      ++cursors_[lines[i]];
      elements_[i] = {grouping_.positions[begin + i], grouping_.order[begin + i]};
    }
    std::exclusive_scan(cursors_.begin(), cursors_.end(), cursors_.begin(), begin);
    for (std::int64_t line = 0; line < line_count; ++line)
      grouping_.offsets.set(first_line + line, cursors_[line]);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::int64_t place = cursors_[lines[i]]++;
      grouping_.positions.set(place, elements_[i].first);
      grouping_.order.set(place, elements_[i].second);
    }
  }

 private:
  Grouping grouping_;
  std::vector<std::int64_t> cursors_;
  std::vector<std::pair<std::int64_t, std::int64_t>> elements_;
};

}  // namespace

HostIndices crossing_offsets(const Pattern& host) {
  const HostIndices indices(host.indices);
  const std::int64_t lines = crossing_lines(host);
  const HostIndices offsets({lines + 1}, host.entries);
  std::ranges::fill(offsets.tensor().bytes(), std::byte{0});
  for (std::int64_t i = 0, count = host.entries; i < count; ++i)
    offsets.set(indices[i] + 1, offsets[indices[i] + 1] + 1);
  for (std::int64_t line = 0; line < lines; ++line)
    offsets.set(line + 1, offsets[line + 1] + offsets[line]);
  return offsets;
}

// Writing each element straight to its place would miss the cache every time. So the elements go
// first to a few hundred buckets of lines, and each bucket is then sorted while it is in the cache.
Grouping group_across(const Pattern& host) {
  const HostIndices own_offsets(host.offsets);
  const HostIndices indices(host.indices);
  const std::int64_t count = host.entries;
  const std::int64_t lines = crossing_lines(host);
  const int shift = std::clamp<int>(std::bit_width<std::uint64_t>(lines / kBuckets), 0, 16);
  const Grouping grouping{{{lines + 1}, count}, {{count}, host.lines()}, {{count}, count}};

  std::vector<std::int64_t> cursors((lines >> shift) + 2);
  for (std::int64_t i = 0; i < count; ++i) ++cursors[(indices[i] >> shift) + 1];
  std::partial_sum(cursors.begin(), cursors.end(), cursors.begin());
  const Tensor low_bits = Tensor::empty({DataType::Uint16, {count}});
  const std::span<std::uint16_t> lines_in_bucket = low_bits.data<std::uint16_t>();
  for (std::int64_t own = 0, i = 0, own_lines = host.lines(); own < own_lines; ++own) {
    for (const std::int64_t end = own_offsets[own + 1]; i < end; ++i) {
      const std::int64_t line = indices[i];
      const std::int64_t place = cursors[line >> shift]++;
      lines_in_bucket[place] = static_cast<std::uint16_t>(line & ((1 << shift) - 1));
      grouping.positions.set(place, own);
      grouping.order.set(place, i);
    }
  }

  BucketSorter sorter(grouping);
  for (std::int64_t line = 0, begin = 0; line < lines; line += std::int64_t{1} << shift) {
    const std::int64_t end = cursors[line >> shift];
    sorter.sort(line, std::min(std::int64_t{1} << shift, lines - line), begin,
                lines_in_bucket.subspan(begin, end - begin));
    begin = end;
  }
  grouping.offsets.set(lines, count);
  return grouping;
}

}  // namespace tercet::layouts
