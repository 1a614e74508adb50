// A product's right factor, panel by panel, as a micro-kernel reads it.
#pragma once

#include <optional>
#include <string>

#include "neon/product/blocks.hpp"
#include "neon/product/byte_loops.hpp"
#include "neon/product/copier.hpp"
#include "neon/product/kernels/table.hpp"
#include "neon/product/packer.hpp"

namespace tercet::neon::product {

enum class Method : std::uint8_t {
  Prepacked,  ///< It is a constant, which the session packs once.
  Packed,     ///< It is packed block by block, and each block serves many rows.
  Streamed,   ///< There are too few rows to repay packing, so its rows are read where they lie.
  Dots,       ///< It has too few columns to fill vectors, or lies by columns and meets few rows.
};

/// How a batch of products is computed.
struct Scheme {
  Scheme(const ProductKernel& kernel, Method method, std::int64_t runs, std::int64_t run_length,
         std::int64_t columns);

  const ProductKernel* kernel;
  Method method;
  std::int64_t lanes;
  DepthBlocks depth;
  ColumnPanels panels;
  bool may_narrow = false;  ///< A prepacked right of float32, if narrowing.hpp allows.
};

/// Where the parts of a packed constant lie: a header, and then [batch, block, panel].
class PanelLayout {
 public:
  PanelLayout(const Scheme& scheme, std::int64_t batches, DataType type, std::int64_t header_bytes);

  DataType type() const { return type_; }
  std::int64_t element_size() const { return size_; }
  /// Zeros, but for what is to be written.
  BufferPtr allocate() const { return allocate(size_); }
  /// For elements of another size.
  BufferPtr allocate(std::int64_t size) const;
  /// With the factor, this decides the bytes.
  std::string form() const { return form_; }

  /// A row for each unit of depth. The columns are those of one panel.
  template <class Byte>
  Matrix<Byte> panel(Byte* packed, std::int64_t batch, const DepthBlock& block,
                     Range columns) const {
    return panel(packed, batch, block, columns, size_);
  }
  template <class Byte>
  Matrix<Byte> panel(Byte* packed, std::int64_t batch, const DepthBlock& block, Range columns,
                     std::int64_t size) const {
    const std::int64_t before =
        (batch * depth_ + block.before) * columns_ + columns.first * block.size();
    return {packed + header_bytes_ + before * size, std::max(columns.count, lanes_) * unit_ * size,
            unit_ * size};
  }

 private:
  DataType type_;
  std::int64_t size_;
  std::int64_t unit_;
  std::int64_t lanes_;
  std::int64_t depth_;
  std::int64_t columns_;
  std::int64_t header_bytes_;
  std::int64_t elements_;
  bool is_padded_;
  std::string form_;
};

/// Makes an 8-bit factor signed, and puts the bytes of each unit of depth side by side.
class BytePacker {
 public:
  BytePacker(Factor factor, const Scheme& scheme);

  /// For blocks of up to so many columns.
  std::int64_t scratch_bytes(std::int64_t columns) const { return columns * pitch_; }

  /// Adds each column's bytes to its word of `sums`.
  void pack(Inputs inputs, std::int64_t batch, const DepthBlock& block, Range columns,
            const Target& to, std::byte* sums, std::byte* scratch) const;

 private:
  OperandPtr columns_;  // As rows.
  DepthBlocks depth_;
  std::int64_t unit_;
  std::uint8_t flip_;
  std::int64_t pitch_;
  Copier copier_;
  ByteLoops loops_ = byte_loops();
};

class RightFactor {
 public:
  /// `factor` is [batches, depth, columns]. A tile has up to `tile_columns`.
  RightFactor(Factor factor, std::int64_t batches, const Scheme& scheme, std::int64_t tile_columns,
              ScratchLayout& layout);
  /// For a constant that the caller packs.
  RightFactor(int input, const PanelLayout& packed, const Scheme& scheme);

  /// Only for Method::Prepacked.
  Packing packing() const;

  /// A block of depth for a tile's columns, which is valid until the next.
  struct Slab {
    std::int64_t batch;
    const DepthBlock& block;
    Range columns;
    Source terms;
    DataType stored = DataType::Undefined;  ///< If it is prepacked.
  };
  Slab fetch(Inputs inputs, std::int64_t batch, const DepthBlock& block, Range columns,
             std::byte* scratch) const;

  /// The terms of one of its panels, which are valid until the next call.
  Source panel(const Slab& slab, Range columns, std::byte* scratch) const {
    if (!packed_) return slab.terms.from(0, columns.first - slab.columns.first);
    const Source terms = stored_panel(slab, columns);
    return slab.stored == scheme_.kernel->right ? terms : widened(terms, slab, scratch);
  }

  /// What follows a prepacked panel that panel() widens, and otherwise null.
  const std::byte* after_widened(const Slab& slab, Range columns) const {
    if (!packed_ || slab.stored == scheme_.kernel->right) return nullptr;
    const Source terms = stored_panel(slab, columns);
    return terms.address(slab.block.size() / scheme_.kernel->depth_unit);
  }

  /// Of a prepacked factor, in the slab's stored type.
  Source stored_panel(const Slab& slab, Range columns) const {
    return packed_->panel(slab.terms.data, slab.batch, slab.block, columns,
                          slab.stored == packed_->type() ? packed_->element_size() : kNarrowSize);
  }

  /// Of an 8-bit factor, as int32 words. Unless it is prepacked, all its blocks have been fetched.
  const std::byte* column_sums(Inputs inputs, std::int64_t batch, Range columns,
                               const std::byte* scratch) const;

 private:
  Source pack_bytes(Inputs inputs, const Slab& slab, std::byte* scratch) const;
  Source widened(const Source& terms, const Slab& slab, std::byte* scratch) const;
  BufferPtr pack_as(DataType type, HostConstants constants) const;

  static constexpr std::int64_t kNarrowSize = 2;

  Factor factor_;
  std::int64_t batches_ = 1;
  Scheme scheme_;
  std::optional<PanelLayout> packed_;
  std::optional<Packer> packer_;
  std::optional<BytePacker> byte_packer_;
  ConvertFunction widen_ = nullptr;
  std::int64_t bytes_pitch_ = 0;
  std::int64_t bytes_at_ = 0;
  std::int64_t staging_at_ = 0;
  std::int64_t sums_at_ = 0;
  std::int64_t widened_at_ = 0;
};

}  // namespace tercet::neon::product
