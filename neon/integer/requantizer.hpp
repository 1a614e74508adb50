// The usual map after an integer product, in one pass through registers, with the map's own bits:
//   round(clip(float(sum + integer bias) * scale + bias) / divisor) + zero point, as 8 bits.
#pragma once

#include <optional>

#include "core/backend.hpp"
#include "neon/gemm/copier.hpp"
#include "neon/integer/loops.hpp"

namespace tercet::neon::integer {

class Requantizer {
 public:
  /// If the spec's map has that form, with any steps but the rounding left out. The biases and the
  /// scale may all vary by row or all by column; the rest are constants. Sees the output as one
  /// matrix with `columns`.
  static std::optional<Requantizer> match(const KernelSpec& spec, std::int64_t columns);

  void store(const Bindings& bindings, const gemm::Source& sums, gemm::Range rows,
             gemm::Range columns) const;

 private:
  /// A 32-bit operand. If it has an input, line i reads `offset + i / repeats % period * stride`.
  struct Term {
    std::uint32_t constant = 0;
    std::optional<std::size_t> input{};  // Of the bindings.
    std::int64_t offset = 0;
    std::int64_t stride = 0;
    std::int64_t repeats = 1;
    std::int64_t period = 1;

    bool is_alike_over(gemm::Range lines) const;
    void read(const Bindings& bindings, gemm::Range lines, void* to) const;
  };
  class Matcher;
  template <std::int64_t kLines>
  struct TermValues;

  bool suits_one_line(const gemm::Source& sums, gemm::Range rows, gemm::Range columns) const;
  void store_as_one_line(const Bindings& bindings, const gemm::Source& sums, gemm::Range rows,
                         const gemm::Target& to, std::int64_t columns) const;

  Term integer_bias_;
  Term scale_;
  Term bias_;
  bool varies_by_column_ = false;
  Rounding rounding_;
  std::int64_t output_offset_ = 0;
  std::int64_t columns_ = 0;
  gemm::Copier copier_{1};
  Loops loops_ = loops();
};

}  // namespace tercet::neon::integer
