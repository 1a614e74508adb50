// The two factors of an 8-bit product, in the form that a Multiplier reads. A session's constant is
// packed once, whole. Any other is packed block by block, in scratch memory.
#pragma once

#include <memory>
#include <optional>

#include "neon/gemm/copier.hpp"
#include "neon/gemm/packer.hpp"
#include "neon/integer/loops.hpp"
#include "neon/integer/multiply.hpp"

namespace tercet::neon::integer {

/// Either factor, as [lines, depth]: the left's lines are its rows, and the right's its columns.
struct FactorSpec {
  int input = 0;
  DataType type = DataType::Undefined;
  std::shared_ptr<const gemm::Operand> values;  ///< As the product has it.
  std::int64_t lines = 0;
  std::int64_t depth = 0;
  /// If it is to be packed once: the number of batches after which they repeat.
  std::optional<std::int64_t> constant_batches;
  /// Whether the depth is in the order of channel_words.hpp. If so, the elements of the right's
  /// `values` are words, and are flipped already.
  bool has_channel_words = false;
};

/// What to xor into bytes of `type` to make them signed, or unsigned.
constexpr std::uint8_t flip_between(DataType type, bool to_signed) {
  return (type == DataType::Int8) == to_signed ? 0 : 0x80;
}

/// What both have in common. Packing may change the signedness, and so shift the values.
class Factor {
 public:
  /// What packing adds to each value, and so to the zero points.
  std::uint32_t shift() const;
  /// If so, the first fetch gives the sums over all the depth.
  bool is_constant() const { return spec_.constant_batches.has_value(); }

 protected:
  Factor(FactorSpec spec, bool packs_signed, std::int64_t line_unit);

  /// A constant's batch has the sum of each line, and then the lines, each of pitch() bytes.
  std::int64_t pitch() const { return gemm::round_up(spec_.depth, kLineUnit); }
  std::int64_t sums_bytes() const { return gemm::round_up(padded_lines_ * 4, kHostAlignment); }
  std::int64_t batch_bytes() const { return sums_bytes() + padded_lines_ * pitch(); }
  const std::byte* constant_batch(const Bindings& bindings, std::int64_t batch) const;
  /// Adds a constant's sums of `lines` to `sums`.
  static void add_constant_sums(const std::byte* batch, gemm::Range lines, std::uint32_t* sums);

  /// `pack_batch` fills in a batch that starts as zeros.
  using BatchPacker = std::function<void(const Bindings&, std::int64_t batch, std::byte* to)>;
  std::optional<Packing> packing_by(std::string_view form, BatchPacker pack_batch) const;

  FactorSpec spec_;
  std::uint8_t flip_;
  std::int64_t padded_lines_;
  Loops loops_ = loops();
};

class LeftFactor : public Factor {
 public:
  /// For blocks of up to `rows` by `depth`.
  LeftFactor(FactorSpec spec, std::int64_t rows, std::int64_t depth, gemm::ScratchLayout& layout);

  std::optional<Packing> packing() const;

  /// Valid until the next call. Over all the depth, the calls add each row's sum to `sums`, at
  /// least if `needs_sums`.
  gemm::Source fetch(const Bindings& bindings, const gemm::Block& block, std::uint32_t* sums,
                     bool needs_sums, std::byte* scratch) const;

 private:
  void pack(const Bindings& bindings, const gemm::Block& block, const gemm::Target& to,
            std::uint32_t* sums) const;

  std::int64_t block_pitch_;
  std::int64_t block_at_;
};

class RightFactor : public Factor {
 public:
  struct Panels {
    const std::byte* data;
    std::int64_t step;
  };

  /// For blocks of up to `depth` by `columns`, which start at whole panels and words.
  RightFactor(FactorSpec spec, const Multiplier& multiplier, std::int64_t depth,
              std::int64_t columns, gemm::ScratchLayout& layout);

  std::optional<Packing> packing() const;

  /// As LeftFactor::fetch(), for the columns. `sums` may be null.
  Panels fetch(const Bindings& bindings, const gemm::Block& block, std::uint32_t* sums,
               std::byte* scratch) const;

 private:
  std::int64_t element_bytes() const { return spec_.has_channel_words ? kWordBytes : 1; }
  void pack(const Bindings& bindings, const gemm::Block& block, std::byte* panels,
            std::int64_t panel_step, std::byte* staging) const;
  void pack_words(const Bindings& bindings, const gemm::Block& block, std::byte* panels,
                  std::int64_t panel_step, std::byte* staging) const;
  void add_sums(Panels panels, const gemm::Block& block, std::uint32_t* sums) const;
  void pack_batch(const Bindings& bindings, std::int64_t batch, std::byte* to) const;

  Multiplier multiplier_;
  std::int64_t block_depth_;
  std::int64_t block_columns_;
  std::int64_t staging_pitch_;
  gemm::Copier word_copier_{kWordBytes};
  std::int64_t staging_at_ = 0;
  std::int64_t block_at_ = 0;
};

}  // namespace tercet::neon::integer
