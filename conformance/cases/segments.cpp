// The operators behind sparse and jagged tensors.
#include <limits>
#include <numeric>

#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

// Segments, and for each a rising choice of positions along a line that the longest fills.
struct Lines {
  std::string label;
  std::vector<std::int64_t> lengths;
  DataType index_type = Int32;
  Spacing spacing = Spacing::Dense;

  std::int64_t entries() const {
    return std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0});
  }
  std::int64_t longest() const {
    return lengths.empty() ? 1 : std::max<std::int64_t>(std::ranges::max(lengths), 1);
  }

  Input offsets() const {
    std::vector<Bits> starts{0};
    for (const std::int64_t length : lengths) starts.push_back(starts.back() + length);
    return {{index_type, {std::ssize(starts)}}, cycle(starts), index_spacing()};
  }

  Input positions() const {
    const auto choose = [lengths = lengths, length = longest()](Array& chosen, Random& random) {
      std::int64_t entry = 0;
      for (std::int64_t missing : lengths) {
        for (std::int64_t position = 0; missing > 0; ++position) {
          if (random.below(length - position) >= missing) continue;
          chosen.set(entry++, position);
          --missing;
        }
      }
    };
    return {{index_type, {entries()}}, choose, index_spacing()};
  }

  Spacing index_spacing() const {
    return spacing == Spacing::Broadcast ? Spacing::Offset : spacing;
  }
};

const Lines kShort{"short", {0, 1, 19, 0, 0, 4, 18, 16, 17, 3, 19, 2, 0}};
// On a GPU, the longest has three levels of partial results.
const Lines kSkewed{"skewed", {3, 0, 70'001, 16'384, 1, 16'383, 4097, 64}, Int64};
const Lines kLong{"long", {5, 16'500, 0, 700, 257}};

// Few values, so that ties, zeros and lines of one sign are all common.
Fill few_values(DataType type) {
  using Limits = std::numeric_limits<double>;
  return one_of(
      bits_of(type, {-1, -1, -1, -2, 0, -0.0, 1, Limits::infinity(), -Limits::infinity()}));
}

void add_reductions(CaseList& list, const Lines& lines, DataType type, std::int64_t width) {
  const std::string label = fmt::format("{}_{}_wide", lines.label, width);
  const TensorInfo info{type, {lines.entries(), width}};
  list.add(SegmentReduce{}, label, {{info, between(-2, 3), lines.spacing}, lines.offsets()});
  if (kComplex.contains(type)) return;
  const Fill with_nan =
      sprinkled(any_magnitude(), bits_of(type, {std::numeric_limits<double>::quiet_NaN()}), 37);
  for (const SegmentOp op :
       {SegmentOp::Min, SegmentOp::Max, SegmentOp::ArgMin, SegmentOp::ArgMax}) {
    list.add(SegmentReduce{op}, label, {{info, with_nan, lines.spacing}, lines.offsets()});
    const bool is_long = lines.entries() > 1000;
    for (const bool takes_last : {false, true}) {
      if ((takes_last && op < SegmentOp::ArgMin) ||
          (is_long && takes_last != (op == SegmentOp::ArgMax)))
        continue;
      list.add(SegmentReduce{op, lines.longest(), takes_last},
               label + (takes_last ? "_among_zeros_last" : "_among_zeros"),
               {{info, few_values(type), lines.spacing}, lines.offsets(), lines.positions()});
    }
  }
}

void add_product(CaseList& list, const Lines& lines, DataType type, const Dims& block,
                 std::int64_t columns) {
  list.add(SegmentMatMul{}, fmt::format("{}_{}_by_{}", lines.label, label_of(block), columns),
           {{{type, {lines.entries(), block[0], block[1]}}, between(-2, 3), lines.spacing},
            lines.offsets(),
            lines.positions(),
            {{type, {lines.longest(), block[1], columns}}, between(-2, 3), lines.spacing}});
}

void add_ids(CaseList& list, const Lines& lines, DataType type) {
  list.add(SegmentIds{}, lines.label, {{{type, {lines.entries()}}, any_bits()}, lines.offsets()});
}

void add_all(CaseList& list, const Lines& lines, DataType type, std::int64_t width) {
  add_reductions(list, lines, type, width);
  add_product(list, lines, type, {1, 1}, width);
  add_product(list, lines, type, {2, 3}, width);
}

}  // namespace

void add_segment_cases(CaseList& list) {
  for (const DataType type : {Float, Double, Int32, Uint32, Int64, Uint64}) {
    for (const std::int64_t width : {1, 19}) add_all(list, kShort, type, width);
  }
  for (const DataType type : kComplex.members()) {
    for (const std::int64_t width : {1, 5}) add_reductions(list, kShort, type, width);
  }
  for (const DataType type : kAllTypes.members()) add_ids(list, kShort, type);
  for (const std::int64_t width : {2, 32, 41, 70}) add_all(list, kShort, Float, width);
  add_product(list, kShort, Float, {1, 67}, 1);
  add_product(list, kShort, Float, {5, 300}, 3);

  std::vector<Lines> others{{"no_entries", {0, 0, 0}}, {"no_segments", {}}, kLong};
  for (const Spacing spacing : kViewSpacings)
    others.push_back({std::string(label_of(spacing)), kShort.lengths, Int64, spacing});
  for (const Lines& lines : others) {
    for (const std::int64_t width : {1, 6}) add_all(list, lines, Float, width);
    add_ids(list, lines, Float);
  }
  add_all(list, kLong, Int64, 3);
  add_reductions(list, kSkewed, Float, 1);
  add_product(list, kSkewed, Float, {1, 1}, 1);
  add_ids(list, kSkewed, Float);
  // Equal terms round the same way time after time, which a plain running total does not survive.
  list.add(SegmentReduce{}, "equal_terms",
           {{{Float, {kSkewed.entries(), 2}}, cycle(bits_of(Float, {0.1}))}, kSkewed.offsets()});
}

}  // namespace tercet::conformance
