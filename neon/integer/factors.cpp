#include "neon/integer/factors.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <utility>
#include <vector>

namespace tercet::neon::integer {
namespace {

using gemm::Block;
using gemm::divide_up;
using gemm::Range;
using gemm::round_up;

constexpr auto kOnes = [] {
  std::array<std::byte, kMaxBlockDepth> ones{};
  ones.fill(std::byte{1});
  return ones;
}();

}  // namespace

Factor::Factor(FactorSpec spec, bool packs_signed, std::int64_t line_unit)
    : spec_(std::move(spec)),
      flip_(flip_between(spec_.type, packs_signed)),
      padded_lines_(round_up(spec_.lines, line_unit)) {}

std::uint32_t Factor::shift() const { return spec_.type == DataType::Int8 ? flip_ : 0U - flip_; }

const std::byte* Factor::constant_batch(const Bindings& bindings, std::int64_t batch) const {
  return bindings.inputs[spec_.input]->host_data() +
         batch % spec_.constant_batches.value_or(1) * batch_bytes();
}

void Factor::add_constant_sums(const std::byte* batch, Range lines, std::uint32_t* sums) {
  const auto* known = reinterpret_cast<const std::uint32_t*>(batch) + lines.first;
  for (std::int64_t i = 0; i < lines.count; ++i) sums[i] += known[i];
}

std::optional<Packing> Factor::packing_by(std::string_view form, BatchPacker pack_batch) const {
  if (!spec_.constant_batches) return std::nullopt;
  const std::int64_t batches = *spec_.constant_batches;
  const auto pack = [batches, bytes = batch_bytes(), input = spec_.input,
                     pack_batch = std::move(pack_batch)](const std::byte* constant) {
    Bindings bindings{std::vector<BufferPtr>(input + 1), {}, {}};
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is only read.
    bindings.inputs[input] = borrow_host(const_cast<std::byte*>(constant), 0, nullptr);
    BufferPtr packed = allocate_host(batches * bytes);
    std::memset(packed->host_data(), 0, packed->size());
    for (std::int64_t batch = 0; batch < batches; ++batch) {
      pack_batch(bindings, batch, packed->host_data() + batch * bytes);
    }
    return packed;
  };
  return Packing{spec_.input, fmt::format("{} in {} batches", form, batches), pack};
}

LeftFactor::LeftFactor(FactorSpec spec, std::int64_t rows, std::int64_t depth,
                       gemm::ScratchLayout& layout)
    : Factor(std::move(spec), /*packs_signed=*/true, 1),
      block_pitch_(gemm::row_pitch(depth)),
      block_at_(layout.reserve(is_constant() ? 0 : rows * block_pitch_)) {}

std::optional<Packing> LeftFactor::packing() const {
  const char* form = spec_.has_channel_words ? "int8 rows of channel words" : "int8 rows";
  return packing_by(form, [*this](const Bindings& from, std::int64_t batch, std::byte* to) {
    pack(from, {batch, {0, spec_.lines}, {0, spec_.depth}}, {to + sums_bytes(), pitch(), 1},
         reinterpret_cast<std::uint32_t*>(to));
  });
}

gemm::Source LeftFactor::fetch(const Bindings& bindings, const Block& block, std::uint32_t* sums,
                               bool needs_sums, std::byte* scratch) const {
  if (is_constant()) {
    const std::byte* batch = constant_batch(bindings, block.batch);
    if (block.columns.first == 0) add_constant_sums(batch, block.rows, sums);
    const gemm::Source rows{batch + sums_bytes(), pitch(), 1};
    return rows.from(block.rows.first, block.columns.first);
  }
  if (!needs_sums && flip_ == 0 && spec_.values->has_dense_rows() &&
      block.columns.count % kLineUnit == 0)
    return spec_.values->locate(bindings, block);
  const gemm::Target packed{scratch + block_at_, block_pitch_, 1};
  pack(bindings, block, packed, sums);
  return packed.read_only();
}

void LeftFactor::pack(const Bindings& bindings, const Block& block, const gemm::Target& to,
                      std::uint32_t* sums) const {
  const std::int64_t padded = round_up(block.columns.count, kLineUnit);
  for (std::int64_t row = 0; row < block.rows.count; ++row) {
    std::memset(to.address(row, padded - kLineUnit), flip_, kLineUnit);  // Flips to zero.
  }
  spec_.values->gather(bindings, block, to);
  for (std::int64_t row = 0; row < block.rows.count; ++row) {
    sums[row] += loops_.flip_and_sum(to.address(row), padded, flip_);
  }
}

RightFactor::RightFactor(FactorSpec spec, const Multiplier& multiplier, std::int64_t depth,
                         std::int64_t columns, gemm::ScratchLayout& layout)
    : Factor(std::move(spec), multiplier.right_is_signed, multiplier.panel_columns),
      multiplier_(multiplier),
      block_depth_(round_up(depth, kWordBytes)),
      block_columns_(round_up(columns, multiplier.panel_columns)),
      staging_pitch_(gemm::row_pitch(block_columns_ * element_bytes())) {
  if (is_constant()) return;
  staging_at_ = layout.reserve(block_depth_ / element_bytes() * staging_pitch_);
  block_at_ = layout.reserve(block_depth_ * block_columns_);
}

std::optional<Packing> RightFactor::packing() const {
  return packing_by(fmt::format("panels for {}", multiplier_.name),
                    std::bind_front(&RightFactor::pack_batch, *this));
}

RightFactor::Panels RightFactor::fetch(const Bindings& bindings, const Block& block,
                                       std::uint32_t* sums, std::byte* scratch) const {
  const std::int64_t width = multiplier_.panel_columns;
  if (is_constant()) {
    const std::byte* batch = constant_batch(bindings, block.batch);
    if (sums != nullptr && block.rows.first == 0) add_constant_sums(batch, block.columns, sums);
    return {batch + sums_bytes() + block.columns.first * pitch() + block.rows.first * width,
            pitch() * width};
  }
  const Panels panels{scratch + block_at_, block_depth_ * width};
  pack(bindings, block, scratch + block_at_, panels.step, scratch + staging_at_);
  if (sums != nullptr) add_sums(panels, block, sums);
  return panels;
}

// Columns past the last hold anything, and give sums that are dropped.
void RightFactor::pack(const Bindings& bindings, const Block& block, std::byte* panels,
                       std::int64_t panel_step, std::byte* staging) const {
  if (spec_.has_channel_words) return pack_words(bindings, block, panels, panel_step, staging);
  const std::int64_t width = multiplier_.panel_columns;
  const std::int64_t depth = block.rows.count;
  const std::int64_t words = divide_up(depth, kWordBytes);
  gemm::Source rows{staging, staging_pitch_, 1};
  if (spec_.values->has_dense_rows() && depth % kWordBytes == 0 &&
      block.columns.count % width == 0) {
    rows = spec_.values->locate(bindings, block);
  } else {
    spec_.values->gather(bindings, block, {staging, staging_pitch_, 1});
    std::memset(staging + depth * staging_pitch_, flip_,
                (words * kWordBytes - depth) * staging_pitch_);
  }
  for (std::int64_t column = 0; column < block.columns.count; column += width) {
    loops_.interleave(rows.from(0, column), words, width, flip_, panels);
    panels += panel_step;
  }
}

void RightFactor::pack_words(const Bindings& bindings, const Block& block, std::byte* panels,
                             std::int64_t panel_step, std::byte* staging) const {
  const std::int64_t width = multiplier_.panel_columns;
  const Range words{block.rows.first / kWordBytes, block.rows.count / kWordBytes};
  const gemm::Target rows{staging, staging_pitch_, kWordBytes};
  spec_.values->gather(bindings, {block.batch, words, block.columns}, rows);
  for (std::int64_t column = 0; column < block.columns.count; column += width) {
    word_copier_.copy(rows.read_only().from(0, column), {panels, width * kWordBytes, kWordBytes},
                      words.count, width);
    panels += panel_step;
  }
}

void RightFactor::add_sums(Panels panels, const Block& block, std::uint32_t* sums) const {
  const gemm::Target totals{reinterpret_cast<std::byte*>(sums), 0, sizeof(*sums)};
  multiplier_.multiply({.left = {kOnes.data(), 0, 1},
                        .right = panels.data,
                        .panel_step = panels.step,
                        .sums = totals,
                        .start = totals.read_only(),
                        .rows = 1,
                        .columns = block.columns.count,
                        .words = divide_up(block.rows.count, kWordBytes)});
}

void RightFactor::pack_batch(const Bindings& bindings, std::int64_t batch, std::byte* to) const {
  const std::int64_t width = multiplier_.panel_columns;
  std::vector<std::byte> staging(block_depth_ * staging_pitch_);
  for (std::int64_t column = 0; column < spec_.lines; column += block_columns_) {
    for (std::int64_t k = 0; k < spec_.depth; k += block_depth_) {
      const Block block{batch,
                        {k, std::min(block_depth_, spec_.depth - k)},
                        {column, std::min(block_columns_, spec_.lines - column)}};
      std::byte* panels = to + sums_bytes() + column * pitch() + k * width;
      pack(bindings, block, panels, pitch() * width, staging.data());
      add_sums({panels, pitch() * width}, block, reinterpret_cast<std::uint32_t*>(to) + column);
    }
  }
}

}  // namespace tercet::neon::integer
