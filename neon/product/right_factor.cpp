#include "neon/product/right_factor.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>
#include <vector>

#include "core/tensor/types.hpp"
#include "neon/product/narrowing.hpp"

namespace tercet::neon::product {
namespace {

constexpr std::int64_t kFloatBytes = sizeof(float);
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
      unit_(scheme.kernel->depth_unit),
      lanes_(scheme.lanes),
      depth_(scheme.depth.padded_size()),
      columns_(scheme.panels.padded(scheme.panels.columns())),
      header_bytes_(round_up(header_bytes, kHostAlignment)),
      elements_(batches * depth_ * columns_),
      is_padded_(columns_ > scheme.panels.columns()),
      form_(fmt::format("{} x {} x {} x {} of {} in blocks of {}, panels of {} and units of {}{}",
                        batches, scheme.depth.runs(), scheme.depth.run_length(),
                        scheme.panels.columns(), to_string(type), scheme.depth.largest_block(),
                        scheme.panels.width(), scheme.kernel->depth_unit,
                        scheme.may_narrow ? ", narrowed" : "")) {}

BufferPtr PanelLayout::allocate(std::int64_t size) const {
  const std::int64_t bytes = header_bytes_ + elements_ * size;
  BufferPtr buffer = allocate_host(bytes);
  std::memset(buffer->host_data(), 0, is_padded_ ? bytes : header_bytes_);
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
    // The header has the sums of a factor of bytes, or the type of one that may be narrowed.
    const std::int64_t type_bytes = scheme.may_narrow ? sizeof(DataType) : 0;
    packed_.emplace(scheme, batches, type,
                    is_bytes ? batches * scheme.panels.columns() * kSumBytes : type_bytes);
  } else {
    bytes_pitch_ = row_pitch(scheme.panels.padded(tile_columns) * kernel.depth_unit);
    widened_bytes = depth / kernel.depth_unit * bytes_pitch_;
    bytes_at_ = layout.reserve(widened_bytes);
    staging_at_ = layout.reserve(byte_packer_->scratch_bytes(tile_columns));
    sums_at_ = layout.reserve(tile_columns * kSumBytes);
  }
  widen_ = factor_conversion(type, kernel.right);
  if (widen_ != nullptr || scheme.may_narrow)
    widened_at_ = layout.reserve(widened_bytes / bytes_of(type) * bytes_of(kernel.right));
}

RightFactor::RightFactor(int input, const PanelLayout& packed, const Scheme& scheme)
    : factor_{nullptr, packed.type(), input}, scheme_(scheme), packed_(packed) {}

Packing RightFactor::packing() const {
  const auto pack = [*this](HostConstants constants) {
    for (const DataType narrow : {DataType::BFloat16, DataType::Float16}) {
      if (BufferPtr buffer = scheme_.may_narrow ? pack_as(narrow, constants) : nullptr)
        return buffer;
    }
    return pack_as(packed_->type(), constants);
  };
  return {factor_.input, packed_->form(), pack};
}

// Null if that would change a value.
BufferPtr RightFactor::pack_as(DataType type, HostConstants constants) const {
  const bool narrows = type != packed_->type();
  BufferPtr buffer = packed_->allocate(bytes_of(type));
  if (scheme_.may_narrow) std::memcpy(buffer->host_data(), &type, sizeof(type));
  std::vector<std::byte> staging(byte_packer_ ? byte_packer_->scratch_bytes(scheme_.panels.width())
                                              : 0);
  std::vector<float> floats(narrows ? scheme_.depth.largest_block() * scheme_.panels.width() : 0);
  const auto pack_panel = [&](std::int64_t batch, const DepthBlock& block, Range columns) {
    const Target to = packed_->panel(buffer->host_data(), batch, block, columns, bytes_of(type));
    const Block wanted{batch, scheme_.depth.terms_of(block), columns};
    if (narrows) {
      factor_.values->gather(
          constants, wanted,
          {reinterpret_cast<std::byte*>(floats.data()), columns.count * kFloatBytes, kFloatBytes});
      return narrow_exactly(std::span(floats).first(block.size() * columns.count), type, to.data);
    }
    if (byte_packer_) {
      std::byte* const sums =
          buffer->host_data() + (batch * scheme_.panels.columns() + columns.first) * kSumBytes;
      byte_packer_->pack(constants, batch, block, columns, to, sums, staging.data());
    } else {
      factor_.values->gather(constants, wanted, to);
    }
    return true;
  };
  // The inner loop follows the source, so that each of its cache lines is read once.
  const bool is_by_rows = factor_.values->has_dense_rows();
  const std::int64_t inner = is_by_rows ? scheme_.panels.count() : scheme_.depth.count();
  const std::int64_t outer = is_by_rows ? scheme_.depth.count() : scheme_.panels.count();
  for (std::int64_t i = 0; i < batches_ * outer * inner; ++i) {
    const std::int64_t fast = i % inner;
    const std::int64_t slow = i / inner % outer;
    if (!pack_panel(i / inner / outer, scheme_.depth.block(is_by_rows ? slow : fast),
                    scheme_.panels.columns_of({is_by_rows ? fast : slow, 1})))
      return nullptr;
  }
  return buffer;
}

RightFactor::Slab RightFactor::fetch(Inputs inputs, std::int64_t batch, const DepthBlock& block,
                                     Range columns, std::byte* scratch) const {
  Slab slab{batch, block, columns, {}};
  const Block wanted{batch, scheme_.depth.terms_of(block), columns};
  if (packed_) {
    slab.terms.data = inputs[factor_.input]->host_data();
    slab.stored = packed_->type();
    if (scheme_.may_narrow) std::memcpy(&slab.stored, slab.terms.data, sizeof(slab.stored));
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
  return widen_ == nullptr ? bytes.read_only() : widened(bytes.read_only(), slab, scratch);
}

Source RightFactor::widened(const Source& terms, const Slab& slab, std::byte* scratch) const {
  const DataType wide = scheme_.kernel->right;
  const ConvertFunction widen = scheme_.may_narrow ? convert_function(slab.stored, wide) : widen_;
  if (widen == nullptr) return terms;
  const std::int64_t ratio = scheme_.kernel->depth_unit * bytes_of(wide) / terms.column_step;
  widen(terms.data, scratch + widened_at_, slab.block.size() * terms.row_step / terms.column_step);
  return {scratch + widened_at_, terms.row_step * ratio, terms.column_step * ratio};
}

const std::byte* RightFactor::column_sums(Inputs inputs, std::int64_t batch, Range columns,
                                          const std::byte* scratch) const {
  if (!packed_) return scratch + sums_at_;
  return inputs[factor_.input]->host_data() +
         (batch * scheme_.panels.columns() + columns.first) * kSumBytes;
}

}  // namespace tercet::neon::product
