#include "neon/product/winograd.hpp"

#include <cstring>

#include "neon/product/multiplier.hpp"
#include "neon/product/product.hpp"
#include "neon/product/winograd_input.hpp"
#include "neon/product/winograd_weights.hpp"

namespace tercet::neon::product {
namespace {

constexpr std::int64_t kMostTiles = 64;  // Of a band.

// How the tiles are shared out. A band is a rectangle of them, whose input is transformed at once.
struct Bands {
  Bands(const Geometry& g, const WinogradForm& form, const Scheme& scheme) {
    // The transformed input, and the sums of a chunk of panels, stay in the second-level cache.
    constexpr std::int64_t kInputBytes = 256 << 10;
    constexpr std::int64_t kSumBytes = 128 << 10;
    constexpr std::int64_t kWideColumns = 128;
    const std::int64_t tile_bytes = form.points() * bytes_of(scheme.kernel->sums);
    const std::int64_t wanted = std::clamp<std::int64_t>(
        kInputBytes / (tile_bytes * scheme.depth.run_length()), 24, kMostTiles * 2 / 3);
    const std::int64_t all_across = divide_up(g.width.output, form.across.outputs);
    const std::int64_t all_down = divide_up(g.height.output, form.down.outputs);
    across = even_part(all_across, wanted);
    down = even_part(all_down, std::max<std::int64_t>((wanted + across / 2) / across, 1));
    count_across = divide_up(all_across, across);
    count_down = divide_up(all_down, down);

    // Each item transforms its band anew, unless its thread has just done so.
    const std::int64_t bands = g.images * count_down * count_across;
    const std::int64_t least_columns = bands == 1 ? 32 : 64;  // A lone band must serve all threads.
    const std::int64_t splits = std::clamp<std::int64_t>(
        std::min(divide_up(8, bands), g.group_outputs / least_columns), 1, 4);
    item_panels = divide_up(scheme.panels.count(), splits);
    items_across = divide_up(scheme.panels.count(), item_panels);
    items_at_once = std::clamp<std::int64_t>(kWideColumns / (item_panels * scheme.panels.width()),
                                             1, items_across);
    const std::int64_t panel_bytes = tile_bytes * tiles() * scheme.panels.width();
    chunk_panels =
        even_part(item_panels * items_at_once, std::max<std::int64_t>(kSumBytes / panel_bytes, 1));
  }

  std::int64_t tiles() const { return down * across; }

  std::int64_t down;  // Tiles, like `across`.
  std::int64_t across;
  std::int64_t count_down;  // Bands, like `count_across`.
  std::int64_t count_across;
  std::int64_t item_panels;
  std::int64_t items_across;
  std::int64_t items_at_once;  // A thread that has narrow neighbours finishes them as one.
  std::int64_t chunk_panels;
};

class WinogradDriver {
 public:
  WinogradDriver(const Layer& layer, std::size_t form)
      : layer_(layer),
        form_number_(form),
        form_(kWinogradForms[form]),
        kernel_(find_product_kernel(arithmetic_of(layer.spec))),
        size_(bytes_of(kernel_->sums)),
        scheme_(*kernel_, Method::Prepacked, 1, WindowFold(layer.geometry, form_).channels,
                layer.geometry.group_outputs),
        bands_(layer.geometry, form_, scheme_),
        chunk_columns_(scheme_.panels.most_columns(bands_.chunk_panels)),
        input_(layer.geometry, form_, *kernel_, band_lines(), band_pixels(), layout_),
        weights_(form_, scheme_),
        at_points_(scheme_, {1, weights_.layout(), scheme_}, bands_.tiles(), chunk_columns_,
                   layout_),
        directly_(direct_multiplier()),
        bias_(layer.bias(1), kernel_->sums, extents().columns, kernel_->lanes, layout_),
        output_(layer.spec, layer.output_shape(), extents(), kernel_->lanes,
                {kernel_->sums, Finishing::FloatSteps}, layout_),
        inputs_step_(row_pitch(bands_.tiles() * channels() * size_)),
        sums_step_(row_pitch(bands_.tiles() * chunk_columns_ * size_)),
        inputs_at_(layout_.reserve(form_.points() * inputs_step_)),
        sums_at_(layout_.reserve(form_.points() * sums_step_)),
        direct_rows_at_(
            layout_.reserve(band_lines() * band_pixels() * std::int64_t{sizeof(std::int64_t)})),
        zero_pixel_(channels() * size_) {
    for (std::int64_t tile = 0; tile < bands_.tiles(); ++tile)
      tile_rows_.push_back(tile * channels() * size_);
    const Geometry& g = layer.geometry;
    for (std::int64_t tap = 0; tap < g.taps(); tap += g.width.taps)
      direct_runs_.push_back(image().reach().position_of(tap) * image().pixel_bytes());
  }

  KernelTraits traits() const {
    const std::int64_t work = bands_.tiles() * form_.points() * channels() * extents().columns;
    return {.name = output_.kernel_name(layer_.family("winograd_"), kernel_->name),
            .items = layer_.geometry.images * bands_.count_down * bands_.count_across *
                     bands_.items_across,
            .grain = divide_up(kThreadWork, work),
            .scratch_bytes = layout_.bytes(),
            .is_parallelisable = true};
  }

  const Output& output() const { return output_; }

  std::vector<Packing> packings() const { return {weights_.packing(layer_)}; }

  void run(const Bindings& bindings, Window window, std::byte* scratch) const {
    Output::Writer writer(output_, bindings, scratch);
    Band band{bindings.inputs, bindings.constants, scratch};
    for (std::int64_t item = window.begin, count = 0; item < window.end; item += count) {
      std::int64_t number = item;
      const std::int64_t part = take_digit(number, bands_.items_across);
      count = std::min({bands_.items_at_once, bands_.items_across - part, window.end - item});
      const Range panels = parts(part, count, bands_.item_panels, scheme_.panels.count());
      if (item == window.begin || panels.first == 0) begin_band(number, band);
      Tile tile = band.outputs;
      tile.columns = scheme_.panels.columns_of(panels);
      const Destination destination = writer.destination_of(tile);
      const std::byte* const bias = bias_.fetch(band.inputs, 0, tile.columns, scratch);
      for (std::int64_t first = panels.first; first < panels.end(); first += bands_.chunk_panels) {
        const Range chunk{first, std::min(bands_.chunk_panels, panels.end() - first)};
        Range columns = scheme_.panels.columns_of(chunk);
        columns.first -= tile.columns.first;
        const OutputTransform results{.points{},
                                      .bias = bias,
                                      .columns = columns,
                                      .lines{},
                                      .pixels{},
                                      .destination = &destination};
        if (band.outliers != all_tiles(band)) sum_at_points(band, chunk, results);
        if (band.outliers != 0) sum_outliers(band, chunk, results);
      }
      writer.finish(tile);
    }
  }

 private:
  // One thread's work on a band.
  struct Band {
    Inputs inputs;
    HostConstants constants;  // The filters as they were, for outliers.
    std::byte* scratch;
    StagedImage::Held held{};
    Tile outputs{};
    std::int64_t down = 0;  // Tiles, like `across`.
    std::int64_t across = 0;
    std::int64_t whole_down = 0;  // Those that do not overhang, like the next.
    std::int64_t whole_across = 0;
    std::uint64_t outliers = 0;  // A bit for each tile.
  };

  std::int64_t channels() const { return input_.channels(); }
  const StagedImage& image() const { return input_.image(); }
  std::int64_t band_lines() const { return bands_.down * form_.down.outputs; }
  std::int64_t band_pixels() const { return bands_.across * form_.across.outputs; }
  TileExtents extents() const {
    const Geometry& g = layer_.geometry;
    return {std::min(band_lines(), g.height.output), std::min(band_pixels(), g.width.output),
            scheme_.panels.most_columns(bands_.item_panels * bands_.items_at_once)};
  }
  static std::uint64_t all_tiles(const Band& band) {
    return ~std::uint64_t{0} >> (kMostTiles - band.down * band.across);
  }

  // It reads the weights as the session has them, so that they take no more memory until then.
  TileMultiplier direct_multiplier() {
    const Geometry& g = layer_.geometry;
    const Scheme scheme(*kernel_, Method::Packed, g.height.taps, g.width.taps * g.group_inputs,
                        scheme_.panels.columns());
    return {scheme, RightFactor(layer_.weights(1), 1, scheme, chunk_columns_, layout_),
            band_lines() * band_pixels(), chunk_columns_, layout_};
  }

  // Calls `visit(number, lines, pixels)` with each tile's outputs, counted from the band's first.
  // The tiles that overhang only across are numbered first, and those that overhang down last.
  template <class Visit>
  void for_each_tile(const Band& band, const Visit& visit) const {
    std::int64_t number = (band.across - band.whole_across) * band.whole_down;
    for (std::int64_t y = 0; y < band.down; ++y) {
      const Range lines = parts(y, 1, form_.down.outputs, band.outputs.lines.count);
      for (std::int64_t x = 0; x < band.across; ++x) {
        visit(x == band.whole_across && y < band.whole_down ? y : number++, lines,
              parts(x, 1, form_.across.outputs, band.outputs.pixels.count));
      }
    }
  }

  // An axis's last point counts only for its last output, which a tile that overhangs lacks.
  Range tiles_at(const Band& band, std::int64_t point) const {
    const bool is_last_across =
        take_digit(point, form_.across.points()) + 1 == form_.across.points();
    const bool is_last_down = point + 1 == form_.down.points();
    const std::int64_t skipped = is_last_across ? band.across - band.whole_across : 0;
    const std::int64_t last_line =
        is_last_down ? 0 : (band.down - band.whole_down) * (band.across - skipped);
    return {band.whole_down * skipped, band.whole_down * (band.across - skipped) + last_line};
  }

  void begin_band(std::int64_t number, Band& band) const {
    const Geometry& g = layer_.geometry;
    Tile& outputs = band.outputs;
    outputs.pixels =
        parts(take_digit(number, bands_.count_across), 1, band_pixels(), g.width.output);
    outputs.lines = parts(take_digit(number, bands_.count_down), 1, band_lines(), g.height.output);
    outputs.image = number;
    band.down = divide_up(outputs.lines.count, form_.down.outputs);
    band.across = divide_up(outputs.pixels.count, form_.across.outputs);
    band.whole_down = outputs.lines.count / form_.down.outputs;
    band.whole_across = outputs.pixels.count / form_.across.outputs;
    const Tile whole_tiles{outputs.image,
                           0,
                           {outputs.lines.first, band.down * form_.down.outputs},
                           {outputs.pixels.first, band.across * form_.across.outputs},
                           {0, g.group_inputs}};
    const Source pixels = input_.stage(band.inputs, whole_tiles, band.held, band.scratch);
    const bool has_weights = WinogradWeights::are_usable(*band.inputs[1]);
    band.outliers = 0;
    for_each_tile(band, [&](std::int64_t tile, Range lines, Range across) {
      const bool is_outlier = !has_weights || input_.is_outlier(lines, across, band.scratch);
      band.outliers |= std::uint64_t{is_outlier} << tile;
      kernel_->winograd->transform_input[form_number_](
          {is_outlier ? Source{zero_pixel_.data()} : pixels.from(lines.first, across.first),
           {band.scratch + inputs_at_ + tile_rows_[tile], inputs_step_, size_},
           channels()});
    });
  }

  void sum_at_points(const Band& band, Range panels, OutputTransform results) const {
    const std::int64_t row_bytes = chunk_columns_ * size_;
    const Source start = zeros();
    for (std::int64_t point = 0; point < form_.points(); ++point) {
      const Range tiles = tiles_at(band, point);
      const Target sums{band.scratch + sums_at_ + point * sums_step_, row_bytes, size_};
      // What is left there could overflow in the transform.
      if (tiles.first > 0) std::memset(sums.data, 0, tiles.first * row_bytes);
      if (const std::int64_t rest = band.down * band.across - tiles.end(); rest > 0)
        std::memset(sums.address(tiles.end()), 0, rest * row_bytes);
      const auto left = [&](const DepthBlock& block) {
        return LeftRows{
            band.scratch + inputs_at_ + point * inputs_step_ + block.terms.first * size_,
            std::span(tile_rows_).subspan(tiles.first, tiles.count), kOneRun,
            block.padded_terms * size_};
      };
      if (tiles.count > 0) {
        at_points_.multiply(left, {band.inputs, point, panels}, start, {sums.from(tiles.first, 0)},
                            band.scratch);
      }
    }
    for_each_tile(band, [&](std::int64_t tile, Range lines, Range pixels) {
      results.points = {band.scratch + sums_at_ + tile * row_bytes, sums_step_, size_};
      results.lines = lines;
      results.pixels = pixels;
      kernel_->winograd->transform_output[form_number_](results);
    });
  }

  void sum_outliers(const Band& band, Range panels, OutputTransform results) const {
    const auto for_each_output = [&](const auto& visit) {
      for_each_tile(band, [&](std::int64_t tile, Range lines, Range pixels) {
        for (std::int64_t y = lines.first; (band.outliers >> tile & 1) != 0 && y < lines.end();
             ++y) {
          for (std::int64_t x = pixels.first; x < pixels.end(); ++x) visit(y, x);
        }
      });
    };
    auto* const rows = reinterpret_cast<std::int64_t*>(band.scratch + direct_rows_at_);
    std::size_t count = 0;
    for_each_output([&](std::int64_t y, std::int64_t x) {
      const Reach& reach = image().reach();
      rows[count++] = (y * reach.line_stride() + x * reach.pixel_stride()) * image().pixel_bytes();
    });
    const auto left = [&](const DepthBlock& block) {
      return LeftRows{image().data(band.scratch) + block.terms.first * size_,
                      {rows, count},
                      std::span(direct_runs_).subspan(block.runs.first, block.runs.count),
                      block.padded_terms * size_};
    };
    const Destination sums{{band.scratch + sums_at_, chunk_columns_ * size_, size_}};
    directly_.multiply(left, {band.constants, 0, panels}, zeros(), sums, band.scratch);
    results.points = sums.rows.read_only();
    for_each_output([&](std::int64_t y, std::int64_t x) {
      results.lines = {y, 1};
      results.pixels = {x, 1};
      kernel_->winograd->transform_output[kDirectForm](results);
      results.points = results.points.from(1, 0);
    });
  }

  Layer layer_;
  std::size_t form_number_;
  WinogradForm form_;
  const ProductKernel* kernel_;
  std::int64_t size_;
  Scheme scheme_;
  Bands bands_;
  std::int64_t chunk_columns_;
  ScratchLayout layout_;
  WinogradInput input_;
  WinogradWeights weights_;
  TileMultiplier at_points_;
  TileMultiplier directly_;
  ColumnValues bias_;
  Output output_;
  std::int64_t inputs_step_;  // From one point to the next, like `sums_step_`.
  std::int64_t sums_step_;
  std::int64_t inputs_at_;
  std::int64_t sums_at_;
  std::int64_t direct_rows_at_;
  std::vector<std::byte> zero_pixel_;
  std::vector<std::int64_t> tile_rows_;
  std::vector<std::int64_t> direct_runs_;
};

}  // namespace

Routine prepare_winograd(const Layer& layer, std::size_t form) {
  return routine_of(WinogradDriver(layer, form), layer.spec);
}

}  // namespace tercet::neon::product
