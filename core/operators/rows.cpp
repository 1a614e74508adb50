#include "core/operators/rows.hpp"

namespace tercet::operators {

int arrange_as_rows(std::span<View> views, std::bitset<kMaxRank> along) {
  Dims order;
  int kept_rank = 0;
  for (int axis = 0; axis < views[0].rank(); ++axis) {
    order.insert(along[axis] ? order.size() : kept_rank++, axis);
  }
  for (View& view : views) view = permuted(view, order);
  return coalesce(views, 0, kept_rank);
}

}  // namespace tercet::operators
