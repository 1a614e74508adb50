#include "neon/integer/requantizer.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace tercet::neon::integer {
namespace {

using gemm::Range;

constexpr std::int64_t kChunkLines = kMostRequantizedRows;
constexpr std::int64_t kLineBytes = 4096;

}  // namespace

// Takes the steps off the end of the expression, one by one.
class Requantizer::Matcher {
 public:
  Matcher(const KernelSpec& spec, const FusedMap& map, std::int64_t columns)
      : spec_(spec),
        map_(map),
        columns_(columns),
        instructions_(map.expression.instructions()),
        last_(&instructions_.back()) {}

  std::optional<Requantizer> match() {
    const DataType type = last_->type;
    if ((type != DataType::Int8 && type != DataType::Uint8) || !take_cast_from(DataType::Float)) {
      return std::nullopt;
    }
    Requantizer result;
    result.output_offset_ = spec_.output.offset;
    result.columns_ = columns_;
    result.rounding_ = take_rounding(type == DataType::Int8 ? -128 : 0);
    result.bias_ = take_term(ElementOp::Add, 0);
    result.scale_ = take_term(ElementOp::Multiply, std::bit_cast<std::uint32_t>(1.0F));
    if (!take_cast_from(DataType::Int32)) return std::nullopt;
    result.integer_bias_ = take_term(ElementOp::Add, 0);
    result.varies_by_column_ = varies_by_column_;
    if (!fits_ || !is_sums(*last_) || (varies_by_column_ && varies_by_row_)) return std::nullopt;
    return result;
  }

 private:
  static bool is_sums(const Instruction& x) { return x.op == ElementOp::Input && x.immediate == 0; }

  const Instruction& operand(int side) const { return instructions_[last_->operands[side]]; }

  bool take_cast_from(DataType type) {
    if (last_->op != ElementOp::Cast || operand(0).type != type) return false;
    last_ = &operand(0);
    return true;
  }

  // The other operand, if the last step is `op` with a constant or an input.
  const Instruction* take(ElementOp op) {
    if (last_->op != op) return nullptr;
    for (const int side : {1, 0}) {
      const Instruction& leaf = operand(side);
      if (leaf.operand_count > 0 || is_sums(leaf)) continue;
      if (side == 0 && op == ElementOp::DivideRounded) continue;
      last_ = &operand(1 - side);
      return &leaf;
    }
    return nullptr;
  }

  float take_constant(ElementOp op, float otherwise) {
    const Instruction* leaf = take(op);
    if (leaf == nullptr) return otherwise;
    const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(leaf->immediate));
    fits_ = fits_ && leaf->op == ElementOp::Constant && !std::isnan(value);
    return value;
  }

  // Dividing, rounding and saturating keep the order of values, so the clipping may come last.
  Rounding take_rounding(float lowest) {
    const float zero_point = take_constant(ElementOp::Add, 0);
    float divisor = 1;
    if (last_->op == ElementOp::Round) {
      last_ = &operand(0);
    } else {
      divisor = take_constant(ElementOp::DivideRounded, 0);
    }
    const float high = take_constant(ElementOp::Minimum, INFINITY);
    const float low = take_constant(ElementOp::Maximum, -INFINITY);
    fits_ = fits_ && divisor > 0 && std::isfinite(divisor) && low <= high &&
            std::abs(zero_point) <= 255 && zero_point == std::trunc(zero_point);
    if (!fits_) return {};
    const auto bound = [&](float x) {
      return std::clamp(std::nearbyint(x / divisor), lowest - zero_point,
                        lowest + 255 - zero_point);
    };
    return {divisor, bound(low), bound(high), static_cast<std::int32_t>(zero_point)};
  }

  Term take_term(ElementOp op, std::uint32_t otherwise) {
    const Instruction* leaf = take(op);
    if (leaf == nullptr) return {otherwise};
    if (leaf->op == ElementOp::Constant) return {static_cast<std::uint32_t>(leaf->immediate)};
    const View& view = map_.inputs[leaf->immediate - 1];
    Term term{.input = spec_.inputs.size() + leaf->immediate - 1, .offset = view.offset};
    std::int64_t inner = 1;
    for (int axis = view.rank() - 1; axis >= 0; inner *= view.shape[axis--]) {
      if (view.strides[axis] == 0 || view.shape[axis] == 1) continue;
      const bool is_by_row = inner % columns_ == 0;
      fits_ =
          fits_ && term.stride == 0 && (is_by_row || (inner == 1 && view.shape[axis] == columns_));
      (is_by_row ? varies_by_row_ : varies_by_column_) = true;
      term.stride = view.strides[axis];
      term.repeats = is_by_row ? inner / columns_ : 1;
      term.period = view.shape[axis];
    }
    return term;
  }

  const KernelSpec& spec_;
  const FusedMap& map_;
  std::int64_t columns_;
  std::span<const Instruction> instructions_;
  const Instruction* last_;
  bool fits_ = true;
  bool varies_by_row_ = false;
  bool varies_by_column_ = false;
};

std::optional<Requantizer> Requantizer::match(const KernelSpec& spec, std::int64_t columns) {
  return spec.store ? Matcher(spec, *spec.store, columns).match() : std::nullopt;
}

bool Requantizer::Term::is_alike_over(Range lines) const {
  return period == 1 || lines.first % repeats + lines.count <= repeats;
}

void Requantizer::Term::read(const Bindings& bindings, Range lines, void* to) const {
  auto* target = static_cast<std::byte*>(to);
  const std::byte* first = input ? bindings.inputs[*input]->host_data() + offset * sizeof(constant)
                                 : reinterpret_cast<const std::byte*>(&constant);
  if (repeats == 1 && stride == 1 && lines.first % period + lines.count <= period) {
    std::memcpy(to, first + lines.first % period * sizeof(constant),
                lines.count * sizeof(constant));
    return;
  }
  std::int64_t index = lines.first / repeats % period;
  std::int64_t uses = lines.first % repeats;
  // Lines that share a value come in runs. Where there is one value, they are all one run.
  const std::int64_t run = period == 1 ? lines.count : repeats;
  for (std::int64_t done = 0; done < lines.count; uses = 0) {
    std::uint32_t value = 0;
    std::memcpy(&value, first + index * stride * std::int64_t{sizeof(value)}, sizeof(value));
    const std::int64_t end = std::min(lines.count, done + run - uses);
    for (; done < end; done += 4) {  // The array has room for three more.
      const std::array four{value, value, value, value};
      std::memcpy(target + done * sizeof(value), four.data(), sizeof(four));
    }
    done = end;
    if (++index == period) index = 0;
  }
}

// The terms of up to kLines, in whole units, with room for the three more that read() may write.
template <std::int64_t kLines>
struct Requantizer::TermValues {
  /// A job that lacks its sums and results.
  Requantization read(const Requantizer& from, const Bindings& bindings, Range lines) {
    const bool has_bias = from.bias_.input || from.bias_.constant != 0;
    from.integer_bias_.read(bindings, lines, integer_biases.data());
    from.scale_.read(bindings, lines, scales.data());
    if (has_bias) from.bias_.read(bindings, lines, biases.data());
    Requantization job{};
    job.varies_by_column = from.varies_by_column_;
    job.integer_biases = integer_biases.data();
    job.scales = scales.data();
    job.biases = has_bias ? biases.data() : nullptr;
    job.rounding = from.rounding_;
    return job;
  }

  static constexpr std::size_t kSize = gemm::round_up(kLines + 3, kLineUnit);
  std::array<std::int32_t, kSize> integer_biases{};
  std::array<float, kSize> scales{};
  std::array<float, kSize> biases{};
};

void Requantizer::store(const Bindings& bindings, const gemm::Source& sums, Range rows,
                        Range columns) const {
  const gemm::Target output{bindings.output->host_data() + output_offset_, columns_, 1};
  if (suits_one_line(sums, rows, columns))
    return store_as_one_line(bindings, sums, rows, output.from(rows.first, columns.first),
                             columns.count);

  const Range lines = varies_by_column_ ? columns : rows;
  TermValues<kChunkLines> terms;
  for (std::int64_t done = 0; done < lines.count; done += kChunkLines) {
    const Range chunk{lines.first + done, std::min(kChunkLines, lines.count - done)};
    const Range all_down = varies_by_column_ ? rows : chunk;
    const Range across = varies_by_column_ ? chunk : columns;
    Requantization job = terms.read(*this, bindings, chunk);
    job.columns = across.count;
    for (std::int64_t row = all_down.first; row < all_down.end(); row += kMostRequantizedRows) {
      job.sums = sums.from(row - rows.first, across.first - columns.first);
      job.result = output.from(row, across.first);
      job.rows = std::min(kMostRequantizedRows, all_down.end() - row);
      loops_.requantize(job);
    }
  }
}

// Rows that are nearly adjacent and share their terms, such as those of a depthwise tile.
bool Requantizer::suits_one_line(const gemm::Source& sums, Range rows, Range columns) const {
  const std::int64_t pitch = sums.row_step / sums.column_step;
  return !varies_by_column_ && pitch < columns.count + kLineUnit && pitch <= kLineBytes &&
         integer_bias_.is_alike_over(rows) && scale_.is_alike_over(rows) &&
         bias_.is_alike_over(rows);
}

// The gaps between the rows are computed too, and dropped.
void Requantizer::store_as_one_line(const Bindings& bindings, const gemm::Source& sums, Range rows,
                                    const gemm::Target& to, std::int64_t columns) const {
  const std::int64_t pitch = sums.row_step / sums.column_step;
  std::array<std::byte, kLineBytes> line;
  TermValues<1> terms;
  Requantization job = terms.read(*this, bindings, {rows.first, 1});
  job.result = {line.data(), pitch, 1};
  job.rows = 1;
  for (std::int64_t row = 0; row < rows.count; row += kLineBytes / pitch) {
    const std::int64_t count = std::min(kLineBytes / pitch, rows.count - row);
    job.sums = sums.from(row, 0);
    job.columns = std::max((count - 1) * pitch + columns, kLineUnit);
    loops_.requantize(job);
    copier_.copy(job.result.read_only(), to.from(row, 0), count, columns);
  }
}

}  // namespace tercet::neon::integer
