#include "neon/product/right_factor.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>
#include <vector>

#include "core/tensor/types.hpp"

namespace tercet::neon::product {
namespace {

constexpr std::int64_t kSumBytes = sizeof(std::int32_t);

std::int64_t block_depth_for(const ProductKernel& kernel, Method method) {
  constexpr std::int64_t kDotDepth = 1024;
  constexpr std::int64_t kStreams = 32;  // Few enough for the processor's prefetcher to follow.
  if (method == Method::Dots) return kDotDepth;
  return method == Method::Streamed ? kStreams : kernel.block_depth;
}

// Weights stay as narrow as they came, and are widened a panel at a time.
DataType packed_type(const Factor& factor, const ProductKernel& kernel) {
  return kernel.arithmetic == Arithmetic::Bytes ? DataType::Int8 : factor.type;
}

}  // namespace

Scheme::Scheme(const ProductKernel& kernel, Method method, std::int64_t runs,
               std::int64_t run_length, std::int64_t columns)
    : kernel(&kernel),
      method(method),
      lanes(method == Method::Dots ? 1 : kernel.lanes),
      depth(runs, run_length, kernel.depth_unit, block_depth_for(kernel, method)),
      panels(columns, lanes, method == Method::Dots ? 8 : kernel.panel_vectors) {}

PanelLayout::PanelLayout(const Scheme& scheme, std::int64_t batches, DataType type,
                         std::int64_t header_bytes)
    : type_(type),
      size_(bytes_of(type)),
      unit_bytes_(scheme.kernel->depth_unit * size_),
      lanes_(scheme.lanes),
      depth_(scheme.depth.padded_size()),
      columns_(scheme.panels.padded(scheme.panels.columns())),
      header_bytes_(round_up(header_bytes, kHostAlignment)),
      bytes_(header_bytes_ + batches * depth_ * columns_ * size_),
      is_padded_(columns_ > scheme.panels.columns()),
      form_(fmt::format("{} x {} x {} x {} of {} in blocks of {}, panels of {} and units of {}",
                        batches, scheme.depth.runs(), scheme.depth.run_length(),
                        scheme.panels.columns(), to_string(type), scheme.depth.largest_block(),
                        scheme.panels.width(), scheme.kernel->depth_unit)) {}

BufferPtr PanelLayout::allocate() const {
  BufferPtr buffer = allocate_host(bytes_);
  std::memset(buffer->host_data(), 0, is_padded_ ? bytes_ : header_bytes_);
  return buffer;
}

BytePacker::BytePacker(Factor factor, const Scheme& scheme)
    : columns_(transposed(std::move(factor.values))),
      depth_(scheme.depth),
      unit_(scheme.kernel->depth_unit),
      flip_(flip_between(factor.type, DataType::Int8)),
      pitch_(row_pitch(depth_.largest_block())),
      copier_(unit_) {}

void BytePacker::pack(Inputs inputs, std::int64_t batch, const DepthBlock& block, Range columns,
                      const Target& to, std::byte* sums, std::byte* scratch) const {
  const Target lines{scratch, pitch_, 1};
  const std::int64_t length = round_up(block.size(), kLineUnit);
  const Range terms = depth_.terms_of(block);
  if (terms.count < length) std::memset(scratch, flip_, columns.count * pitch_);  // Flips to zero.
  for (std::int64_t run = 0; run < block.runs.count; ++run) {
    const Range own{terms.first + run * block.terms.count, block.terms.count};
    columns_->gather(inputs, {batch, columns, own}, lines.from(0, run * block.padded_terms));
  }
  auto* const totals = reinterpret_cast<std::uint32_t*>(sums);
  for (std::int64_t i = 0; i < columns.count; ++i)
    totals[i] += loops_.flip_and_sum(lines.address(i), length, flip_);
  copier_.copy({scratch, unit_, pitch_}, to, block.size() / unit_, columns.count);
}

RightFactor::RightFactor(Factor factor, std::int64_t batches, const Scheme& scheme,
                         std::int64_t tile_columns, ScratchLayout& layout)
    : factor_(std::move(factor)), batches_(batches), scheme_(scheme) {
  const ProductKernel& kernel = *scheme.kernel;
  const std::int64_t depth = scheme.depth.largest_block();
  const bool is_bytes = kernel.arithmetic == Arithmetic::Bytes;
  if (is_bytes) byte_packer_.emplace(factor_, scheme);
  if (scheme.method == Method::Dots) {
    const Factor by_columns{transposed(factor_.values), factor_.type, factor_.input};
    packer_.emplace(by_columns, kernel.right, Packer::Extents{tile_columns, depth}, layout);
    return;
  }
  if (scheme.method != Method::Prepacked && !is_bytes) {
    const std::int64_t unit = tile_columns < scheme.lanes ? scheme.lanes : 1;
    packer_.emplace(factor_, kernel.right, Packer::Extents{depth, tile_columns, unit}, layout);
    return;
  }

  const DataType type = packed_type(factor_, kernel);
  std::int64_t widened_bytes = depth * scheme.panels.width() * bytes_of(type);
  if (scheme.method == Method::Prepacked) {
    packed_.emplace(scheme, batches, type,
                    is_bytes ? batches * scheme.panels.columns() * kSumBytes : 0);
  } else {
    bytes_pitch_ = row_pitch(scheme.panels.padded(tile_columns) * kernel.depth_unit);
    widened_bytes = depth / kernel.depth_unit * bytes_pitch_;
    bytes_at_ = layout.reserve(widened_bytes);
    staging_at_ = layout.reserve(byte_packer_->scratch_bytes(tile_columns));
    sums_at_ = layout.reserve(tile_columns * kSumBytes);
  }
  widen_ = factor_conversion(type, kernel.right);
  widening_ = bytes_of(kernel.right) / bytes_of(type);
  if (widen_ != nullptr) widened_at_ = layout.reserve(widened_bytes * widening_);
}

RightFactor::RightFactor(int input, const PanelLayout& packed, const Scheme& scheme)
    : factor_{nullptr, packed.type(), input}, scheme_(scheme), packed_(packed) {}

Packing RightFactor::packing() const {
  const auto pack = [*this](HostConstants constants) {
    BufferPtr buffer = packed_->allocate();
    std::vector<std::byte> staging(
        byte_packer_ ? byte_packer_->scratch_bytes(scheme_.panels.width()) : 0);
    const auto pack_panel = [&](std::int64_t batch, const DepthBlock& block, Range columns) {
      const Target to = packed_->panel(buffer->host_data(), batch, block, columns);
      if (!byte_packer_)
        return factor_.values->gather(constants, {batch, scheme_.depth.terms_of(block), columns},
                                      to);
      std::byte* const sums =
          buffer->host_data() + (batch * scheme_.panels.columns() + columns.first) * kSumBytes;
      byte_packer_->pack(constants, batch, block, columns, to, sums, staging.data());
    };
    // The inner loop follows the source, so that each of its cache lines is read once.
    const bool is_by_rows = factor_.values->has_dense_rows();
    const std::int64_t inner = is_by_rows ? scheme_.panels.count() : scheme_.depth.count();
    const std::int64_t outer = is_by_rows ? scheme_.depth.count() : scheme_.panels.count();
    for (std::int64_t i = 0; i < batches_ * outer * inner; ++i) {
      const std::int64_t fast = i % inner;
      const std::int64_t slow = i / inner % outer;
      pack_panel(i / inner / outer, scheme_.depth.block(is_by_rows ? slow : fast),
                 scheme_.panels.columns_of({is_by_rows ? fast : slow, 1}));
    }
    return buffer;
  };
  return {factor_.input, packed_->form(), pack};
}

RightFactor::Slab RightFactor::fetch(Inputs inputs, std::int64_t batch, const DepthBlock& block,
                                     Range columns, std::byte* scratch) const {
  Slab slab{batch, block, columns, {}};
  const Block wanted{batch, scheme_.depth.terms_of(block), columns};
  if (packed_) {
    slab.terms.data = inputs[factor_.input]->host_data();
  } else if (!packer_) {
    slab.terms = pack_bytes(inputs, slab, scratch);
  } else if (scheme_.method == Method::Dots) {
    slab.terms = packer_->fetch(inputs, wanted.transposed(), scratch).transposed();
  } else {
    slab.terms = scheme_.method == Method::Streamed ? packer_->fetch(inputs, wanted, scratch)
                                                    : packer_->pack(inputs, wanted, scratch);
  }
  return slab;
}

Source RightFactor::pack_bytes(Inputs inputs, const Slab& slab, std::byte* scratch) const {
  const Target bytes{scratch + bytes_at_, bytes_pitch_, scheme_.kernel->depth_unit};
  if (slab.block.before == 0) std::memset(scratch + sums_at_, 0, slab.columns.count * kSumBytes);
  byte_packer_->pack(inputs, slab.batch, slab.block, slab.columns, bytes, scratch + sums_at_,
                     scratch + staging_at_);
  return widen_ == nullptr ? bytes.read_only() : widened(bytes.read_only(), slab.block, scratch);
}

Source RightFactor::widened(const Source& terms, const DepthBlock& block,
                            std::byte* scratch) const {
  widen_(terms.data, scratch + widened_at_, block.size() * terms.row_step / terms.column_step);
  return {scratch + widened_at_, terms.row_step * widening_, terms.column_step * widening_};
}

const std::byte* RightFactor::column_sums(Inputs inputs, std::int64_t batch, Range columns,
                                          const std::byte* scratch) const {
  if (!packed_) return scratch + sums_at_;
  return inputs[factor_.input]->host_data() +
         (batch * scheme_.panels.columns() + columns.first) * kSumBytes;
}

}  // namespace tercet::neon::product
