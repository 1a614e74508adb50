#include "neon/product/staged_image.hpp"

#include <bit>
#include <cstring>

#include "neon/boxes.hpp"
#include "neon/product/byte_loops.hpp"
#include "neon/strided_copy.hpp"

namespace tercet::neon::product {

StagedImage::StagedImage(const Geometry& geometry, const TileExtents& extents, std::int64_t repeats,
                         DataType type, ScratchLayout& layout)
    : geometry_(geometry),
      reach_(geometry, extents),
      channels_(extents.columns),
      repeats_(repeats),
      size_(bytes_of(type)),
      elements_(round_up(reach_.positions() * channels_ + kLineUnit, kWholePacks)),
      convert_(factor_conversion(geometry.type, type)),
      gathered_at_(layout.reserve(elements_ * geometry.size())),
      converted_at_(convert_ == nullptr ? gathered_at_ : layout.reserve(elements_ * size_)) {}

void StagedImage::stage(Inputs inputs, const Tile& tile, Held& held, std::byte* scratch) const {
  if (held.tile == tile) return;
  std::byte* const gathered = scratch + gathered_at_;
  const Reach::Padding padding = reach_.padding_of(tile);
  if (held.tile.image < 0 || (padding && padding != held.padding))
    std::memset(gathered, static_cast<int>(geometry_.padding(inputs)),
                elements_ * geometry_.size());
  held = {tile, padding};

  const std::byte* const image = geometry_.channel(inputs, tile.image, 0);
  reach_.for_each_box(tile,
                      [&](const Reach::Box& box) { copy_box(image, box, tile.columns, gathered); });
  if (convert_ != nullptr) convert_(gathered, scratch + converted_at_, elements_);
}

void StagedImage::copy_box(const std::byte* image, const Reach::Box& box, Range channels,
                           std::byte* to) const {
  const Geometry& g = geometry_;
  const int shift = std::countr_zero(size_of(g.type));
  const auto& [planes, lines, pixels] = box.extents;
  const auto& strides = reach_.strides();
  Dims extents{planes, lines, pixels, channels.count};
  Dims from_strides{box.steps[0] >> shift, box.steps[1] >> shift, box.steps[2] >> shift,
                    g.channel_step >> shift};
  Dims to_strides{strides[0] * channels_, strides[1] * channels_, channels_, g.block * repeats_};
  image += box.offset;
  to += box.position * channels_ << shift;
  if (g.block == 1 && repeats_ == 1) {
    return copy_strided(image + channels.first * g.channel_step, from_strides, to, to_strides,
                        extents, g.size());
  }

  from_strides = joined(from_strides, {g.lane_step >> shift, 0});
  to_strides = joined(to_strides, {repeats_, 1});
  const Dims all{divide_up(g.groups * g.group_inputs, g.block), g.block, repeats_};
  for (std::int64_t done = 0; done < channels.count;) {
    const Box part = leading_box(all, {channels.first + done, channels.end()});
    copy_strided(image + part.start[0] * g.channel_step + part.start[1] * g.lane_step, from_strides,
                 to + (done << shift), to_strides, joined({planes, lines, pixels}, part.extents),
                 g.size());
    done += part.extents.product();
  }
}

}  // namespace tercet::neon::product
