#include "neon/product/tiling.hpp"

#include "neon/product/reach.hpp"

namespace tercet::neon::product {
namespace {

constexpr std::int64_t kFewRows = 48;  // Fewer make too little use of each weight.
constexpr std::int64_t kEnoughItems = 16;
// What a tile's rows may take: of the first-level cache, of the second, and of scratch memory.
constexpr std::int64_t kNearBytes = 48 << 10;
constexpr std::int64_t kCachedBytes = 256 << 10;
constexpr std::int64_t kMostBytes = 4 << 20;

std::int64_t most_columns(Method method) {
  // Streams are long, so that the processor's prefetcher can follow them.
  return method == Method::Streamed ? 2048 : method == Method::Dots ? 32 : 256;
}

std::int64_t most_rows(const Scheme& scheme, std::int64_t columns) {
  if (scheme.method == Method::Dots) return 128;
  // Each tile packs the right anew, unless that is a constant.
  const std::int64_t least = scheme.method == Method::Prepacked ? 120 : 240;
  const std::int64_t row_bytes =
      (scheme.depth.largest_block() + columns) * bytes_of(scheme.kernel->left);
  return std::clamp<std::int64_t>(kNearBytes / row_bytes, least, 480);
}

}  // namespace

Tiling::Tiling(const Product& product, const Scheme& scheme)
    : shape_(product.output),
      batches_(shape_.images * product.groups),
      depth_(product.depth),
      strip_rows_(scheme.kernel->strip_rows),
      panels_(scheme.panels),
      tile_panels_(even_part(panels_.count(), most_columns(scheme.method) / panels_.width())),
      item_panels_(tile_panels_) {
  const auto bytes_read = [&] {
    if (!product.windows) return std::int64_t{0};
    return Reach(*product.windows, extents_).positions() * product.windows->group_inputs *
           bytes_of(scheme.kernel->left);
  };
  std::int64_t rows = most_rows(scheme, panels_.most_columns(tile_panels_));
  for (fit_rows(rows); rows > 1; fit_rows(rows /= 2)) {
    if (bytes_read() <= (rows >= 2 * kFewRows ? kCachedBytes : kMostBytes)) break;
  }

  // Narrower items cost little. Shorter ones read the right more often, so they come second.
  const auto wants_more = [this](std::int64_t items) {
    return item_count() < items && item_work() > kThreadWork;
  };
  while (wants_more(kEnoughItems) && item_panels_ > 1) item_panels_ = divide_up(item_panels_, 2);
  for (rows = extents_.rows(); wants_more(kEnoughItems / 2) && rows > kFewRows;)
    fit_rows(rows /= 2);
  tile_panels_ = round_up(tile_panels_, item_panels_);
  extents_.columns = panels_.most_columns(tile_panels_);
}

void Tiling::fit_rows(std::int64_t most) {
  const std::int64_t width = shape_.width;
  const bool has_whole_lines = 2 * width <= 3 * most;
  extents_.pixels = has_whole_lines ? width : even_part(width, most, std::min(most, strip_rows_));
  extents_.lines = even_part(shape_.lines, std::max<std::int64_t>((most + width / 2) / width, 1));
  tiles_down_ = divide_up(shape_.lines, extents_.lines);
  tiles_along_ = divide_up(width, extents_.pixels);
}

std::int64_t Tiling::item_count() const {
  return batches_ * shape_.planes * tiles_down_ * tiles_along_ *
         divide_up(panels_.count(), item_panels_);
}

// Loading an element from memory, or storing one, takes about as long as several multiply-adds.
std::int64_t Tiling::item_work() const {
  return (extents_.rows() + 4) * (panels_.most_columns(item_panels_) + 4) * (depth_ + 8);
}

Tiling::Item Tiling::take(Window& window) const {
  const std::int64_t across = divide_up(panels_.count(), item_panels_);
  std::int64_t number = window.begin;
  const std::int64_t first = take_digit(number, across);
  const std::int64_t items = std::min({window.size(), across - first, tile_panels_ / item_panels_});
  window.begin += items;

  Item item{{}, parts(first, items, item_panels_, panels_.count())};
  item.rows.pixels = parts(take_digit(number, tiles_along_), 1, extents_.pixels, shape_.width);
  item.rows.lines = parts(take_digit(number, tiles_down_), 1, extents_.lines, shape_.lines);
  item.rows.plane = take_digit(number, shape_.planes);
  item.rows.image = number;
  return item;
}

}  // namespace tercet::neon::product
