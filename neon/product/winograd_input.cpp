#include "neon/product/winograd_input.hpp"

#include <cstring>

namespace tercet::neon::product {
namespace {

constexpr std::int64_t kChunkBytes = 16;

}  // namespace

WinogradInput::WinogradInput(const Geometry& geometry, const WinogradForm& form,
                             const ProductKernel& kernel, std::int64_t lines, std::int64_t pixels,
                             ScratchLayout& layout)
    : form_(form),
      kernel_(&kernel),
      fold_(geometry, form),
      own_taps_(geometry.width.taps / fold_.phases),
      spare_outputs_(own_taps_ < form.across.taps ? 1 : 0),  // To fill the last folded pixel.
      image_(geometry, {lines, pixels + spare_outputs_, geometry.group_inputs}, 1, kernel.left,
             layout),
      tap_bytes_(image_.reach().strides()[1] * image_.pixel_bytes()),
      pitch_(pixels + form.across.taps - 1),
      pixel_bytes_(channels() * bytes_of(kernel.left)),
      magnitudes_at_(
          layout.reserve((lines + form.down.taps - 1) * pitch_ * bytes_of(DataType::Float))) {
  if (fold_.changes_nothing()) return;
  pixel_bytes_ = round_up(pixel_bytes_ + kChunkBytes - 1, kChunkBytes);
  folded_at_ = layout.reserve(lines * pitch_ * pixel_bytes_);
}

Source WinogradInput::stage(Inputs inputs, Tile band, StagedImage::Held& held,
                            std::byte* scratch) const {
  const std::int64_t lines = band.lines.count + form_.down.taps - 1;
  const std::int64_t pixels = band.pixels.count + form_.across.taps - 1;
  band.pixels.count += spare_outputs_;
  image_.stage(inputs, band, held, scratch);
  const Source folded{fold_.changes_nothing() ? image_.data(scratch) : scratch + folded_at_,
                      pitch_ * pixel_bytes_, pixel_bytes_};
  auto* const magnitudes = reinterpret_cast<float*>(scratch + magnitudes_at_);
  for (std::int64_t y = 0; y < lines; ++y) {
    if (!fold_.changes_nothing()) {
      fold_line(image_.data(scratch) + y * image_.reach().line_stride() * image_.pixel_bytes(),
                pixels, scratch + folded_at_ + y * folded.row_step);
    }
    kernel_->winograd->measure({folded.address(y), pixel_bytes_}, pixels, channels(),
                               magnitudes + y * pitch_);
  }
  return folded;
}

// What a chunk writes past its own bytes, the next tap writes over.
void WinogradInput::fold_line(const std::byte* from, std::int64_t pixels, std::byte* to) const {
  const std::int64_t bytes = fold_.phases * image_.pixel_bytes();
  const std::int64_t step = pixel_bytes_;
  for (std::int64_t tap = 0; tap < fold_.lines; ++tap, from += tap_bytes_, to += bytes) {
    for (std::int64_t done = 0; done < bytes; done += kChunkBytes) {
#pragma GCC unroll 4
      for (std::int64_t x = 0; x < pixels; ++x)
        std::memcpy(to + done + x * step, from + done + x * bytes, kChunkBytes);
    }
  }
}

bool WinogradInput::is_outlier(Range lines, Range pixels, const std::byte* scratch) const {
  const float* const magnitudes = reinterpret_cast<const float*>(scratch + magnitudes_at_) +
                                  lines.first * pitch_ + pixels.first;
  const auto largest_in = [&](std::int64_t y, std::int64_t x, int down, std::int64_t across) {
    float largest = 0;
    for (const float* line = magnitudes + y * pitch_ + x; down > 0; --down, line += pitch_) {
      for (int i = 0; i < across; ++i) largest = std::max(largest, line[i]);
    }
    return largest;
  };
  const bool is_half = kernel_->arithmetic == Arithmetic::Half;
  const float largest = largest_in(0, 0, form_.down.points(), form_.across.points());
  if (largest > (is_half ? kLargestHalfWinogradInput : kLargestWinogradInput)) return true;
  const float least = largest / (is_half ? kHalfWinogradContrast : kWinogradContrast);
  for (std::int64_t y = 0; y < lines.count; ++y) {
    const float* const middles = magnitudes + (y + form_.down.taps / 2) * pitch_ + own_taps_ / 2;
    for (std::int64_t x = 0; x < pixels.count; ++x) {
      if (middles[x] < least && largest_in(y, x, form_.down.taps, own_taps_) < least) return true;
    }
  }
  return false;
}

}  // namespace tercet::neon::product
