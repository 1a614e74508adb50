// The product with block-quantised weights. One kernel lays out the rows, as floats or rounded to
// bytes, and the next multiplies. Weights that are no constants are packed by a kernel before
// those.
#include <fmt/core.h>

#include <cstring>

#include "core/kernels/quantized_weights.hpp"
#include "neon/families.hpp"
#include "neon/map/map.hpp"
#include "neon/product/copier.hpp"
#include "neon/product/kernels/table.hpp"
#include "neon/product/scratch_layout.hpp"
#include "neon/product/tile.hpp"
#include "neon/quantized/row_rounding.hpp"
#include "neon/worker_kernel.hpp"

namespace tercet::neon {
namespace quantized {
namespace {

using product::divide_up;
using product::Range;
using product::Target;

constexpr std::int64_t kFloatBytes = sizeof(float);
constexpr std::int64_t kTileRows = 96;
constexpr std::int64_t kTileColumns = 64;
constexpr std::int64_t kExpandedTerms = 128;

enum class Method : std::uint8_t {
  Bytes,
  GroupsOfBytes,
  Floats,
  Expanded,  ///< So many rows repay writing a part of the weights out for the usual micro-kernel.
};

Method method_for(const BlockQuantizedMatMul& op, const product::QuantizedKernel& kernel,
                  const QuantizedWeights& weights, std::int64_t rows) {
  constexpr std::int64_t kMostFloatRows = 8;
  // A block's sum must fit in the fraction of a float.
  const bool is_short = weights.block_terms() * weights.middle_code() * 127 < 1 << 22;
  if (op.rounding == RowRounding::AllowedByBlock && kernel.multiply_bytes != nullptr && is_short)
    return kernel.round_group != nullptr ? Method::GroupsOfBytes : Method::Bytes;
  return rows <= kMostFloatRows ? Method::Floats : Method::Expanded;
}

// What the kernels share, and the layout of their workspace.
struct Scheme {
  Scheme(const BlockQuantizedMatMul& op, const KernelSpec& spec)
      : kernel(product::find_quantized_kernel(op.bits)),
        weights(op, spec, kernel.panel_columns),
        left(spec.inputs[0]),
        output_offset(spec.output.offset),
        is_dynamic(op.rounding == RowRounding::Dynamic),
        method(method_for(op, kernel, weights, rows())),
        group_rows(method == Method::GroupsOfBytes ? product::kGroupRows : 1),
        row_pitch(product::row_pitch(group_bytes())) {
    workspace.reserve(groups() * row_pitch);
    for (int input = kCodesInput; input < std::ssize(spec.inputs); ++input) {
      if (!spec.is_constant(input))
        packed_at[input] = workspace.reserve(weights.panels() * weights.panel_bytes(input));
    }
  }

  std::int64_t rows() const { return left.shape[0]; }
  std::int64_t groups() const { return divide_up(rows(), group_rows); }
  bool is_of_bytes() const { return method == Method::Bytes || method == Method::GroupsOfBytes; }

  const product::UnpackingLoops& unpacking() const {
    return weights.float_codes() ? kernel.on_float_codes : kernel.on_integer_codes;
  }

  std::int64_t group_bytes() const {
    if (method == Method::GroupsOfBytes)
      return kernel.group_bytes(weights.blocks(), weights.block_terms());
    return method == Method::Bytes
               ? weights.padded_depth() + weights.blocks() * sizeof(product::RoundedBlock)
               : weights.padded_depth() * kFloatBytes;
  }

  Target laid_out_rows(const Bindings& bindings) const {
    return {bindings.workspace->host_data(), row_pitch, kFloatBytes};
  }

  std::byte* panel_of(const Bindings& bindings, int input, std::int64_t panel) const {
    const std::optional<std::int64_t>& at = packed_at[input];
    return (at ? bindings.workspace->host_data() + *at : bindings.inputs[input]->host_data()) +
           panel * weights.panel_bytes(input);
  }

  const product::QuantizedKernel& kernel;
  QuantizedWeights weights;
  View left;
  std::int64_t output_offset;
  bool is_dynamic;
  Method method;
  std::int64_t group_rows;  ///< That are laid out together, at `row_pitch` from the next.
  std::int64_t row_pitch;
  product::ScratchLayout workspace{};
  std::array<std::optional<std::int64_t>, kZeroPointsInput + 1> packed_at{};
};

using SchemePtr = std::shared_ptr<const Scheme>;

struct PanelPacker {
  KernelTraits traits() const {
    return {.name = "block_quantized_matmul_pack",
            .items = scheme->weights.panels(),
            .grain = divide_up(product::kThreadWork, 4 * scheme->weights.panel_bytes(kCodesInput)),
            .is_parallelisable = true};
  }

  void run(const Bindings& bindings, Window panels, std::byte* /*scratch*/) const {
    for (int input = kCodesInput; input <= kZeroPointsInput; ++input) {
      for (std::int64_t panel = panels.begin; scheme->packed_at[input] && panel < panels.end;
           ++panel)
        scheme->weights.pack_panel(input, bindings.inputs[input]->host_data(), panel,
                                   scheme->panel_of(bindings, input, panel));
    }
  }

  SchemePtr scheme;
};

struct RowPreparer {
  KernelTraits traits() const {
    const std::int64_t terms = scheme->group_rows * scheme->weights.padded_depth();
    return {.name = "block_quantized_matmul_rows",
            .items = scheme->groups(),
            .grain = divide_up(product::kThreadWork, 16 * terms),
            .scratch_bytes = static_cast<std::size_t>(terms * kFloatBytes),
            .is_parallelisable = true};
  }

  void run(const Bindings& bindings, Window groups, std::byte* scratch) const {
    for (std::int64_t group = groups.begin; group < groups.end; ++group) {
      std::byte* const to = scheme->laid_out_rows(bindings).address(group);
      if (scheme->method == Method::GroupsOfBytes) {
        round_group(bindings, group * product::kGroupRows, to, scratch);
      } else if (scheme->method == Method::Bytes) {
        round_alone(whole_blocks_of(bindings, group, scratch), to);
      } else {
        copy_padded(bindings, group, to);
        if (scheme->is_dynamic)
          quantize_in_place(reinterpret_cast<float*>(to), scheme->weights.padded_depth());
      }
    }
  }

  product::Source row_of(const Bindings& bindings, std::int64_t row) const {
    const View& view = scheme->left;
    return {bindings.inputs[0]->host_data() + (view.offset + row * view.strides[0]) * kFloatBytes,
            0, view.strides[1] * kFloatBytes};
  }

  void copy_padded(const Bindings& bindings, std::int64_t row, std::byte* to) const {
    const std::int64_t depth = scheme->left.shape[1];
    copier.copy(row_of(bindings, row), {to, 0, kFloatBytes}, 1, depth);
    std::memset(to + depth * kFloatBytes, 0,
                (scheme->weights.padded_depth() - depth) * kFloatBytes);
  }

  // The row itself if it will do, and else a copy in `spare`.
  const float* whole_blocks_of(const Bindings& bindings, std::int64_t row, std::byte* spare) const {
    const bool suits =
        scheme->left.strides[1] == 1 && scheme->left.shape[1] == scheme->weights.padded_depth();
    if (!suits) copy_padded(bindings, row, spare);
    return reinterpret_cast<const float*>(suits ? row_of(bindings, row).data : spare);
  }

  void round_alone(const float* row, std::byte* to) const {
    const QuantizedWeights& weights = scheme->weights;
    round_row({row, weights.blocks(), weights.block_terms(),
               scheme->kernel.zero_code - weights.middle_code(), weights.bits() == 4,
               reinterpret_cast<std::int8_t*>(to),
               reinterpret_cast<product::RoundedBlock*>(to + weights.padded_depth())});
  }

  void round_group(const Bindings& bindings, std::int64_t first, std::byte* to,
                   std::byte* scratch) const {
    const QuantizedWeights& weights = scheme->weights;
    product::GroupToRound job{{}, weights.blocks(), weights.block_terms(), scheme->rows() == 1, to};
    for (std::int64_t i = 0; i < product::kGroupRows; ++i) {
      job.rows[i] = first + i < scheme->rows()
                        ? whole_blocks_of(bindings, first + i,
                                          scratch + i * weights.padded_depth() * kFloatBytes)
                        : job.rows[i - 1];
    }
    scheme->kernel.round_group(job);
  }

  SchemePtr scheme;
  product::Copier copier{kFloatBytes};
  RoundRow round_row = round_row_function();
  QuantizeInPlace quantize_in_place = quantize_in_place_function();
};

// Its work items are tiles of the output.
class TileMultiplier {
 public:
  explicit TileMultiplier(SchemePtr scheme)
      : scheme_(std::move(scheme)),
        tile_rows_(product::even_part(scheme_->rows(), kTileRows, scheme_->group_rows)),
        tiles_across_(divide_up(scheme_->weights.columns(), kTileColumns)) {
    layout_.reserve(tile_rows_ * kTileColumns * kFloatBytes);
    if (scheme_->method != Method::Expanded) return;
    expanded_at_ = layout_.reserve(kExpandedTerms * kTileColumns * kFloatBytes);
    for (std::int64_t row = 0; row < tile_rows_; ++row)
      row_offsets_.push_back(row * scheme_->row_pitch);
  }

  KernelTraits traits() const {
    const bool is_of_bytes = scheme_->is_of_bytes();
    return {.name = fmt::format("block_quantized_matmul_{}{}float32",
                                is_of_bytes ? scheme_->kernel.name : "", is_of_bytes ? "_" : ""),
            .items = divide_up(scheme_->rows(), tile_rows_) * tiles_across_,
            .grain = divide_up(product::kThreadWork,
                               (tile_rows_ + 1) * kTileColumns * scheme_->weights.padded_depth()),
            .scratch_bytes = layout_.bytes(),
            .is_parallelisable = true};
  }

  void run(const Bindings& bindings, Window window, std::byte* scratch) const {
    const std::int64_t all_columns = scheme_->weights.columns();
    const Target output{bindings.output->host_data() + scheme_->output_offset * kFloatBytes,
                        all_columns * kFloatBytes, kFloatBytes};
    const Target spare{scratch, kTileColumns * kFloatBytes, kFloatBytes};
    if (scheme_->rows() == 1) {
      // Its whole tiles are too little work to be worth a call each.
      const std::int64_t tiles = std::min(window.end, all_columns / kTileColumns) - window.begin;
      const Range columns{window.begin * kTileColumns, tiles * kTileColumns};
      if (tiles > 0) multiply_packed(bindings, {0, 1}, columns, output.from(0, columns.first));
      window.begin += std::max<std::int64_t>(tiles, 0);
    }
    for (std::int64_t item = window.begin; item < window.end; ++item) {
      const Range rows = product::parts(item / tiles_across_, 1, tile_rows_, scheme_->rows());
      const Range columns = product::parts(item % tiles_across_, 1, kTileColumns, all_columns);
      const Target place = output.from(rows.first, columns.first);
      // Whole panels are written, and totals that are read again should lie together.
      const bool is_in_place = columns.count == kTileColumns && scheme_->method != Method::Expanded;
      if (scheme_->method == Method::Expanded) {
        multiply_expanded(bindings, rows, columns, spare, scratch);
      } else {
        multiply_packed(bindings, rows, columns, is_in_place ? place : spare);
      }
      if (!is_in_place) copier_.copy(spare.read_only(), place, rows.count, columns.count);
    }
  }

 private:
  product::QuantizedPanel panel_at(const Bindings& bindings, std::int64_t column) const {
    const QuantizedWeights& weights = scheme_->weights;
    const std::int64_t panel = column / weights.panel_columns();
    return {scheme_->panel_of(bindings, kCodesInput, panel),
            scheme_->panel_of(bindings, kScalesInput, panel),
            weights.has_shifts() ? scheme_->panel_of(bindings, kZeroPointsInput, panel) : nullptr,
            weights.blocks(),
            weights.block_terms(),
            weights.float_codes() ? &*weights.float_codes() : nullptr};
  }

  void multiply_packed(const Bindings& bindings, Range rows, Range columns,
                       const Target& to) const {
    const product::QuantizedKernel& kernel = scheme_->kernel;
    const auto multiply =
        scheme_->is_of_bytes() ? kernel.multiply_bytes : scheme_->unpacking().multiply;
    multiply(
        {scheme_->laid_out_rows(bindings).from(rows.first / scheme_->group_rows, 0).read_only(),
         scheme_->weights.padded_depth(), rows.count, scheme_->rows() == 1,
         panel_at(bindings, columns.first), divide_up(columns.count, kernel.panel_columns), to});
  }

  void multiply_expanded(const Bindings& bindings, Range rows, Range columns, const Target& to,
                         std::byte* scratch) const {
    const std::int64_t panel_columns = scheme_->kernel.panel_columns;
    const std::int64_t padded_columns =
        product::round_up(columns.count, std::max(panel_columns, floats_.lanes));
    const std::int64_t width = floats_.lanes * floats_.panel_vectors;
    const product::Destination destination{to};
    const Target expanded{scratch + expanded_at_, width * kFloatBytes, kFloatBytes};
    const std::int64_t depth = scheme_->weights.padded_depth();
    for (std::int64_t term = 0; term < depth; term += kExpandedTerms) {
      const Range terms{term, std::min(kExpandedTerms, depth - term)};
      for (std::int64_t first = 0; first < padded_columns; first += width) {
        const std::int64_t count = std::min(width, padded_columns - first);
        for (std::int64_t column = 0; column < std::min(count, columns.count - first);
             column += panel_columns)
          scheme_->unpacking().dequantize(panel_at(bindings, columns.first + first + column), terms,
                                          expanded.from(0, column));
        floats_.multiply({.left = {scheme_->laid_out_rows(bindings).address(rows.first, term),
                                   std::span(row_offsets_).first(rows.count), product::kOneRun,
                                   terms.count * kFloatBytes},
                          .right = expanded.read_only(),
                          .columns = {first, count},
                          .start = term == 0 ? product::zeros() : to.read_only(),
                          .carried = {},
                          .destination = &destination});
      }
    }
  }

  SchemePtr scheme_;
  std::int64_t tile_rows_;
  std::int64_t tiles_across_;
  const product::ProductKernel& floats_ = *product::find_product_kernel(product::Arithmetic::Float);
  product::Copier copier_{kFloatBytes};
  product::ScratchLayout layout_;
  std::int64_t expanded_at_ = 0;
  std::vector<std::int64_t> row_offsets_;
};

}  // namespace
}  // namespace quantized

Routine prepare(const BlockQuantizedMatMulPrimitive& matmul, const KernelSpec& spec) {
  const auto scheme = std::make_shared<const quantized::Scheme>(matmul.options, spec);
  Routine routine{{}, scheme->workspace.bytes()};
  for (int input = kCodesInput; input < std::ssize(spec.inputs); ++input) {
    if (spec.is_constant(input)) routine.packings.push_back(scheme->weights.packing(input));
  }
  if (routine.packings.size() + 1 < spec.inputs.size())
    routine.kernels.push_back(kernel_of(quantized::PanelPacker{scheme}));
  routine.kernels.push_back(kernel_of(quantized::RowPreparer{scheme}));
  routine.kernels.push_back(kernel_of(quantized::TileMultiplier(scheme)));
  if (spec.store) routine.kernels.push_back(map_over_output(*spec.store, spec));
  return routine;
}

}  // namespace tercet::neon
