// The depthwise driver. A kernel finds each pixel of a tile's input through a table of addresses,
// so x is read where it lies if its channels are adjacent, and padding is one shared pixel.
#include "neon/product/depthwise.hpp"

#include <cstring>

#include "neon/product/blocks.hpp"
#include "neon/product/constants.hpp"
#include "neon/product/filters.hpp"
#include "neon/product/product.hpp"
#include "neon/product/staged_image.hpp"

namespace tercet::neon::product {
namespace {

constexpr std::int64_t kMostGroupOutputs = 3;  // More fill enough of a product's register tile.
constexpr std::int64_t kMostTaps = 1024;
// Without a kernel of its own, an 8-bit filter is summed in float32, which is exact below 2^24.
constexpr std::int64_t kMostIntegerTaps = 64;
constexpr std::int64_t kMostExactBias = 1 << 23;

std::size_t slide_of(const Axis& x) {
  for (std::size_t i = 1; i < kSlides.size() && x.dilation == 1; ++i) {
    if (kSlides[i].taps == x.taps && kSlides[i].stride == x.stride) return i;
  }
  return 0;
}

const DepthwiseKernel& choose_kernel(const Layer& layer) {
  const Arithmetic arithmetic = arithmetic_of(layer.spec);
  const DepthwiseKernel* best = find_depthwise_kernel(arithmetic);
  const auto takes_quads = [&] {
    return slide_of(layer.geometry.width) > 0 && is_symmetric(layer.spec, 1);
  };
  const bool suits = best != nullptr && layer.geometry.taps() <= kLongestHalfSum &&
                     (best->packing != DepthwiseKernel::Packing::Quads || takes_quads());
  return suits ? *best : *find_depthwise_kernel(Arithmetic::Float);
}

class DepthwiseDriver {
 public:
  explicit DepthwiseDriver(const Layer& layer)
      : family_(layer.family("depthwise_")),
        geometry_(layer.geometry),
        kernel_(&choose_kernel(layer)),
        slide_(slide_of(geometry_.width)),
        is_in_place_(geometry_.type == kernel_->values && geometry_.is_channels_last() &&
                     geometry_.group_outputs == 1 && geometry_.groups >= kernel_->lanes),
        channels_(geometry_.outputs(), kernel_->lanes,
                  (is_in_place_ ? kMostChannels : kStagedChannels) / kernel_->lanes),
        extents_(choose_extents()),
        reach_(geometry_, extents_),
        filters_(layer, *kernel_, kSlides[slide_], extents_.columns, layout_),
        output_(layer.spec, layer.output_shape(), extents_, kernel_->lanes,
                {kernel_->sums, kernel_->finishing,
                 kernel_->sums == DataType::Int32 ? INT64_MAX : kMostExactBias},
                layout_),
        table_at_(layout_.reserve(reach_.positions() * std::int64_t{sizeof(std::byte*)})) {
    if (is_in_place_) {
      padding_at_ = layout_.reserve(extents_.columns * geometry_.size());
    } else {
      const TileExtents padded{extents_.lines, extents_.pixels, channels_.padded(extents_.columns)};
      staged_.emplace(geometry_, padded, geometry_.group_outputs, kernel_->values, layout_);
    }
    for (std::int64_t tap = 0; tap < geometry_.taps(); tap += kSlides[slide_].taps)
      runs_.push_back(reach_.position_of(tap));
  }

  KernelTraits traits() const {
    return {.name = output_.kernel_name(family_, kernel_->name),
            .items = item_count(extents_),
            .grain = divide_up(kThreadWork, work_of(extents_)),
            .scratch_bytes = layout_.bytes(),
            .is_parallelisable = true};
  }

  const Output& output() const { return output_; }

  std::vector<Packing> packings() const { return filters_.packings(); }

  void run(const Bindings& bindings, Window window, std::byte* scratch) const {
    Output::Writer writer(output_, bindings, scratch);
    const Inputs inputs = bindings.inputs;
    const std::span table(reinterpret_cast<const std::byte**>(scratch + table_at_),
                          reach_.positions());
    begin_table(inputs, table, scratch);
    StagedImage::Held held;
    Tile last;
    Filters::Terms terms;
    for (std::int64_t item = window.begin; item < window.end; ++item) {
      const Tile tile = tile_of(item);
      if (tile.image != last.image || tile.columns != last.columns)
        terms = filters_.fetch(inputs, tile.columns, writer.integer_bias_of(tile), scratch);
      last = tile;
      if (staged_) {
        staged_->stage(inputs, tile, held, scratch);
      } else {
        list_pixels(inputs, tile, table, held.padding, scratch + padding_at_);
      }
      const Destination destination = writer.destination_of(tile);
      kernel_->filter({table.data(), runs_, slide_, reach_.pixel_stride(), reach_.line_stride(),
                       tile.lines.count, tile.pixels.count, channels_.padded(tile.columns.count),
                       terms.weights, terms.start, &destination});
      writer.finish(tile);
    }
  }

 private:
  static constexpr std::int64_t kMostChannels = 1024;
  static constexpr std::int64_t kStagedChannels = 64;

  std::int64_t item_count(const TileExtents& extents) const {
    const Geometry& g = geometry_;
    return g.images * channels_.count() * g.depth.output *
           divide_up(g.height.output, extents.lines) * divide_up(g.width.output, extents.pixels);
  }

  // A tap takes about as long as two of a product's multiply-adds, and a result as eight more.
  std::int64_t work_of(const TileExtents& extents) const {
    return extents.rows() * extents.columns * (2 * geometry_.taps() + 8);
  }

  // A staged tile stays in the first-level cache, and is nearly square, so that most of it is new.
  TileExtents choose_extents() const {
    constexpr std::int64_t kStagedElements = 10 << 10;
    constexpr std::int64_t kTileElements = 64 << 10;
    constexpr std::int64_t kMostPositions = 4096;
    const Geometry& g = geometry_;
    TileExtents extents{g.height.output, g.width.output, channels_.most_columns(1)};
    const auto is_too_large = [&] {
      const std::int64_t positions = Reach(g, extents).positions();
      const std::int64_t read = positions * channels_.padded(extents.columns);
      if (positions > kMostPositions) return true;
      if (!is_in_place_) return read > kStagedElements && extents.rows() > 32;
      return extents.rows() * extents.columns > kTileElements ||
             (item_count(extents) < 8 && work_of(extents) > 2 * kThreadWork && extents.lines > 1);
    };
    while (extents.rows() > 1 && is_too_large()) {
      const bool is_tall = is_in_place_ ? extents.lines > 1 : 2 * extents.lines >= extents.pixels;
      if (extents.pixels == 1 || (is_tall && extents.lines > 1)) {
        extents.lines = divide_up(extents.lines, 2);
      } else {
        extents.pixels = round_up(divide_up(extents.pixels, 2), extents.pixels > 16 ? 8 : 1);
      }
    }
    return extents;
  }

  Tile tile_of(std::int64_t item) const {
    const Geometry& g = geometry_;
    const auto take_part = [&item](std::int64_t size, std::int64_t total) {
      return parts(take_digit(item, divide_up(total, size)), 1, size, total);
    };
    Tile tile;
    tile.pixels = take_part(extents_.pixels, g.width.output);
    tile.lines = take_part(extents_.lines, g.height.output);
    tile.plane = take_digit(item, g.depth.output);
    tile.columns = channels_.columns_of({take_digit(item, channels_.count()), 1});
    tile.image = item;
    return tile;
  }

  void begin_table(Inputs inputs, std::span<const std::byte*> table, std::byte* scratch) const {
    if (!staged_) {
      std::memset(scratch + padding_at_, static_cast<int>(geometry_.padding(inputs)),
                  extents_.columns * geometry_.size());
      return;
    }
    const std::byte* pixel = staged_->data(scratch);
    for (const std::byte*& address : table)
      address = std::exchange(pixel, pixel + staged_->pixel_bytes());
  }

  // The table has the padding of `listed` already.
  void list_pixels(Inputs inputs, const Tile& tile, std::span<const std::byte*> table,
                   Reach::Padding& listed, const std::byte* padding_pixel) const {
    const Reach::Padding padding = reach_.padding_of(tile);
    if (padding && padding != listed) std::ranges::fill(table, padding_pixel);
    listed = padding;
    const std::byte* const image = geometry_.channel(inputs, tile.image, tile.columns.first);
    reach_.for_each_box(tile, [&](const Reach::Box box) {
      for (std::int64_t z = 0; z < box.extents[0]; ++z) {
        for (std::int64_t y = 0; y < box.extents[1]; ++y) {
          const std::byte* const line = image + (box.offset + z * box.steps[0] + y * box.steps[1]);
          const std::byte** const addresses =
              &table[box.position + z * reach_.strides()[0] + y * reach_.strides()[1]];
#pragma GCC unroll 4
          for (std::int64_t x = 0; x < box.extents[2]; ++x) addresses[x] = line + x * box.steps[2];
        }
      }
    });
  }

  std::string family_;
  Geometry geometry_;
  const DepthwiseKernel* kernel_;
  std::size_t slide_;
  bool is_in_place_;
  ColumnPanels channels_;
  TileExtents extents_;
  Reach reach_;
  ScratchLayout layout_;
  Filters filters_;
  Output output_;
  std::int64_t table_at_;
  std::int64_t padding_at_ = 0;
  std::optional<StagedImage> staged_;
  std::vector<std::int64_t> runs_;
};

}  // namespace

bool suits_depthwise(const Layer& layer) {
  const Geometry& g = layer.geometry;
  if (g.group_inputs != 1 || g.group_outputs > kMostGroupOutputs || g.type == DataType::Double ||
      g.taps() > (layer.is_integer() ? kMostIntegerTaps : kMostTaps))
    return false;
  // A product of planes has its vectors along the pixels, and so needs no channels to fill them.
  const bool is_planar = layer.spec.output.rank() == kPlainRank;
  return !is_planar || g.outputs() >= find_depthwise_kernel(Arithmetic::Float)->lanes;
}

Routine prepare_depthwise(const Layer& layer) {
  return routine_of(DepthwiseDriver(layer), layer.spec);
}

}  // namespace tercet::neon::product
