// Compress and Unique, which keep as many slices as the data decides.
#include "composites/families.hpp"
#include "composites/indexing.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {
namespace {

// Without an axis, the elements are the slices.
struct Slices {
  Slices(const Tensor& x, std::optional<std::int64_t> named)
      : tensor(named ? x : reshape(x, {count_of(x)})),
        axis(axis_within(named.value_or(0), tensor.rank())) {}

  Tensor tensor;
  int axis;
};

// Of a vector's marks, as int64.
Tensor places_of(const Tensor& numbers, const Tensor& count) {
  return squeeze(coordinates_of({numbers, count}), {0});
}

DecompositionSteps define_compress(AttributeReader& node) {
  const auto find = [](const Inputs& inputs) {
    if (inputs[1].type() != DataType::Bool || inputs[1].rank() != 1)
      reject("the condition is {}; it must be a list of bools", inputs[1].info());
    const auto [numbers, count] = find_nonzero(inputs[1]);
    return Inputs{inputs[0], numbers, count};
  };
  const auto pick = [axis = node.integer("axis")](const Inputs& found) {
    const Slices slices(found[0], axis);
    return gather(slices.tensor, places_of(found[1], found[2]), slices.axis);
  };
  return {one_output(pick), {{find, 3}}};
}

// Along axis 0. Equal elements keep their order.
Tensor rising_order(const Tensor& x) {
  return compute_symbolic({TopK{.axis = 0, .largest = false}, Shape{shape_of(x)[0]}}, {x});
}

// Each column of a matrix that is not empty, sorted by itself. All NaNs count as one value.
struct SortedColumns {
  explicit SortedColumns(const Tensor& x) : order(rising_order(x)) {
    const Tensor sorted = gather_elements(x, order);
    const Tensor later = slice(sorted, 0, 1, INT64_MAX);
    const Tensor earlier = slice(sorted, 0, 0, -1);
    const Tensor first = expand(Tensor::from({true}, {}), {1, shape_of(x)[1]});
    is_new =
        concat({first, logical_and(not_equal(later, earlier), logical_not(isnan(earlier)))}, 0);
  }

  /// For each element, how many different values in its column are less.
  Tensor ranks() const {
    const Tensor sorted_ranks = cumsum(cast(is_new, DataType::Int64)) - 1;
    return scatter_elements(sorted_ranks, order, sorted_ranks);
  }

  Tensor order;
  Tensor is_new;
};

// One column that orders the slices as their elements do. Each round halves the columns.
Tensor sorting_keys(const Slices& slices) {
  const Tensor& x = slices.tensor;
  const Extent count = shape_of(x)[slices.axis];
  if (count_of(x) == 0) return expand(zero_of(DataType::Int64), {count, 1});
  Tensor keys = reshape(transpose(x.type() == DataType::Bool ? cast(x, DataType::Uint8) : x,
                                  axis_to_front(slices.axis, x.rank())),
                        {count, -1});
  for (std::int64_t columns = shape_of(keys)[1].pinned(); columns > 1;
       columns = (columns + 1) / 2) {
    const Tensor ranks = pad(SortedColumns(keys).ranks(), {{0, 0}, {0, columns % 2}});
    keys = slice(ranks, 1, 0, INT64_MAX, 2) * tensor_of(count) + slice(ranks, 1, 1, INT64_MAX, 2);
  }
  return keys;
}

enum UniqueStep : std::uint8_t { kData, kSortedOrder, kRanks, kStarts, kDistinct, kUniqueSteps };

Inputs find_distinct(const Tensor& x, std::optional<std::int64_t> axis) {
  if (x.type() == DataType::String) fail(ErrorCode::Unsupported, "strings cannot be sorted");
  operators::expect_type("X", x.type(), kOrdered);
  const Tensor keys = sorting_keys({x, axis});
  if (count_of(keys) == 0) return {x, iota(0), iota(0), iota(0), tensor_of(0)};
  const SortedColumns sorted(keys);
  const auto [starts, count] = find_nonzero(squeeze(sorted.is_new, {1}));
  return {x, squeeze(sorted.order, {1}), squeeze(sorted.ranks(), {1}), starts, count};
}

Inputs list_distinct(const Inputs& found, std::optional<std::int64_t> axis, bool is_sorted) {
  const Tensor starts = places_of(found[kStarts], found[kDistinct]);
  const Extent total = count_of(found[kSortedOrder]);
  Tensor firsts = gather(found[kSortedOrder], starts);
  Tensor inverse = found[kRanks];
  Tensor counts = starts;
  if (total > 0)
    counts = concat({slice(starts, 0, 1, INT64_MAX), tensor_of({&total, 1}, {1})}, 0) - starts;
  if (total > 0 && !is_sorted) {
    const Tensor order = rising_order(firsts);
    firsts = gather(firsts, order);
    counts = gather(counts, order);
    inverse = gather(scatter_elements(order, order, iota(count_of(order))), inverse);
  }
  const Slices slices(found[kData], axis);
  return {gather(slices.tensor, firsts, slices.axis), firsts, inverse, counts};
}

DecompositionSteps define_unique(AttributeReader& node) {
  const std::optional<std::int64_t> axis = node.integer("axis");
  const bool is_sorted = node.flag("sorted", true);
  return {[=](const Inputs& found) { return list_distinct(found, axis, is_sorted); },
          {{[=](const Inputs& inputs) { return find_distinct(inputs[0], axis); }, kUniqueSteps}}};
}

}  // namespace

Definitions selection_operators() {
  return {
      {"Compress", 9, {2, 2}, define_compress},
      {"Unique", 11, {1, 1}, define_unique},
  };
}

}  // namespace tercet::composites
