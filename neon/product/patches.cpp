#include "neon/product/patches.hpp"

#include "neon/product/copier.hpp"

namespace tercet::neon::product {
namespace {

struct Point {
  std::int64_t z;
  std::int64_t y;
  std::int64_t x;
};

Point unravel(std::int64_t index, std::int64_t height, std::int64_t width) {
  const std::int64_t line = index / width;
  return {line / height, line % height, index % width};
}

class PatchOperand final : public Operand {
 public:
  explicit PatchOperand(const Geometry& geometry)
      : geometry_(geometry), copier_(size_of(geometry.type)) {}

  // Tap by tap, because all the channels of a tap meet the padding in the same places.
  void gather(Inputs inputs, const Block& block, const Target& to) const override {
    const Geometry& g = geometry_;
    const std::int64_t taps = g.taps();
    const std::int64_t image = block.batch / g.groups;
    const std::int64_t first_channel = block.batch % g.groups * g.group_inputs;
    const Point first_pixel = unravel(block.columns.first, g.height.output, g.width.output);
    for (std::int64_t i = 0; i < std::min(taps, block.rows.count); ++i) {
      const std::int64_t row = block.rows.first + i;
      const Tap tap{.point = unravel(row % taps, g.height.taps, g.width.taps),
                    .input = g.channel(inputs, image, first_channel + row / taps),
                    .channels = divide_up(block.rows.count - i, taps),
                    .to = {to.address(i), to.row_step * taps, to.column_step},
                    .padding = g.padding(inputs)};
      gather_tap(tap, first_pixel, block.columns.count);
    }
  }

 private:
  // The rows of a block that belong to one tap: one for each of `channels`, from `input` on.
  struct Tap {
    Point point;
    const std::byte* input;
    std::int64_t channels;
    Target to;
    std::byte padding;
  };

  void gather_tap(const Tap& tap, Point pixel, std::int64_t pixels) const {
    for (std::int64_t done = 0; done < pixels;) {
      if (const std::int64_t lines = pixel.x == 0 ? lines_in_one_run(tap, pixel, pixels - done) : 0;
          lines > 1) {
        gather_lines(tap, pixel, done, lines);
        done += lines * geometry_.width.output;
        pixel.y += lines;
        if (pixel.y == geometry_.height.output) pixel = {pixel.z + 1, 0, 0};
        continue;
      }
      const std::int64_t count = std::min(pixels - done, geometry_.width.output - pixel.x);
      gather_line(tap, pixel, {done, count});
      done += count;
      pixel.x = 0;
      if (++pixel.y == geometry_.height.output) pixel = {pixel.z + 1, 0, 0};
    }
  }

  // Where the output is as wide as a dense input, a tap's lines follow each other in both.
  std::int64_t lines_in_one_run(const Tap& tap, const Point& pixel, std::int64_t pixels) const {
    const Geometry& g = geometry_;
    const std::int64_t y = g.height.position(pixel.y, tap.point.y);
    const bool are_alike = g.width.stride == 1 && g.height.stride == 1 &&
                           g.height.step == g.width.output * g.width.step &&
                           g.width.input == g.width.output;
    if (!are_alike || !g.height.contains(y) ||
        !g.depth.contains(g.depth.position(pixel.z, tap.point.z)))
      return 0;
    return std::min({pixels / g.width.output, g.height.output - pixel.y, g.height.input - y});
  }

  // Copies them as one run, and then clears the padding, which took values from the next line.
  void gather_lines(const Tap& tap, const Point& pixel, std::int64_t column,
                    std::int64_t lines) const {
    const Geometry& g = geometry_;
    const std::int64_t width = g.width.output;
    const std::int64_t x = g.width.position(0, tap.point.x);
    const Range inside = g.width.inside(x, width);
    const Target to = tap.to.from(0, column);
    if (inside.count == 0) return copier_.clear(to, tap.channels, lines * width, tap.padding);
    const std::int64_t offset = g.depth.position(pixel.z, tap.point.z) * g.depth.step +
                                g.height.position(pixel.y, tap.point.y) * g.height.step +
                                (x + inside.first) * g.width.step;
    copier_.copy({tap.input + offset, g.channel_step, g.width.step}, to.from(0, inside.first),
                 tap.channels, (lines - 1) * width + inside.count);
    for (const Range margin : {Range{0, inside.first}, Range{inside.end(), width - inside.end()}}) {
      for (std::int64_t line = 0; line < lines && margin.count > 0; ++line)
        copier_.clear(to.from(0, line * width + margin.first), tap.channels, margin.count,
                      tap.padding);
    }
  }

  // For `columns` that are pixels of one line of the output, from `pixel` on.
  void gather_line(const Tap& tap, const Point& pixel, Range columns) const {
    const Geometry& g = geometry_;
    const std::int64_t z = g.depth.position(pixel.z, tap.point.z);
    const std::int64_t y = g.height.position(pixel.y, tap.point.y);
    const std::int64_t x = g.width.position(pixel.x, tap.point.x);
    const bool is_input = g.depth.contains(z) && g.height.contains(y);
    const Range inside = is_input ? g.width.inside(x, columns.count) : Range{};

    const Target to = tap.to.from(0, columns.first);
    copier_.clear(to, tap.channels, inside.first, tap.padding);
    copier_.clear(to.from(0, inside.end()), tap.channels, columns.count - inside.end(),
                  tap.padding);
    if (inside.count == 0) return;
    const std::int64_t offset =
        z * g.depth.step + y * g.height.step + (x + inside.first * g.width.stride) * g.width.step;
    copier_.copy({tap.input + offset, g.channel_step, g.width.stride_step()},
                 to.from(0, inside.first), tap.channels, inside.count);
  }

  Geometry geometry_;
  Copier copier_;
};

}  // namespace

OperandPtr patch_operand(const Geometry& geometry) {
  return std::make_shared<PatchOperand>(geometry);
}

}  // namespace tercet::neon::product
