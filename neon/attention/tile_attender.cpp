#include "neon/attention/tile_attender.hpp"

#include <algorithm>
#include <limits>

namespace tercet::neon::attention {
namespace {

using product::round_up;

constexpr std::int64_t kFloatBytes = sizeof(float);
constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();

product::Factor heads_of(const KernelSpec& spec, int input, bool is_transposed = false) {
  const product::OperandPtr heads = product::strided_operand(input, spec.inputs[input], 2);
  return {is_transposed ? transposed(heads) : heads, spec.inputs[input].type, input};
}

// Rows that are not whole vectors get padding.
product::Packer::Extents block_of(std::int64_t rows, std::int64_t columns, std::int64_t lanes) {
  return {rows, columns, columns % lanes == 0 ? 1 : lanes};
}

Range overlap_of(Range a, Range b) {
  const std::int64_t first = std::clamp(a.first, b.first, b.end());
  return {first, std::clamp(a.end(), first, b.end()) - first};
}

template <class T>
T* array_at(std::byte* scratch, std::int64_t offset) {
  return reinterpret_cast<T*>(scratch + offset);
}

}  // namespace

// Its keys and values are fetched when a strip first needs them.
struct TileAttender::KeyBlock {
  std::int64_t head;
  Range keys;
  product::Source key_terms{};
  product::Source values{};
};

TileAttender::TileAttender(const Attention& op, const KernelSpec& spec, std::int64_t rows)
    : shape_(spec),
      queries_(spec.inputs[kQueriesInput]),
      factor_(op.softcap > 0 ? op.scale / op.softcap : op.scale),
      softcap_(op.softcap),
      kernel_(*product::find_product_kernel(product::Arithmetic::Float)),
      lanes_(std::max(kernel_.lanes, functions_.lanes)),
      has_few_rows_(rows <= kFewRows),
      packs_values_(rows > 2 * kStripRows),
      padded_depth_(round_up(shape_.depth, lanes_)),
      padded_width_(round_up(shape_.width, lanes_)),
      masks_(shape_, spec, layout_),
      keys_(heads_of(spec, kKeysInput, !has_few_rows_), DataType::Float,
            has_few_rows_
                ? block_of(kBlockKeys, shape_.depth, lanes_)
                : product::Packer::Extents{shape_.depth, std::min(shape_.keys, kBlockKeys), lanes_},
            layout_),
      values_(heads_of(spec, kValuesInput), DataType::Float,
              block_of(kBlockKeys, shape_.width, lanes_), layout_),
      rows_at_(layout_.reserve(rows * sizeof(Row))),
      spans_at_(layout_.reserve(rows * sizeof(Range))),
      queries_at_(layout_.reserve(rows * padded_depth_ * kFloatBytes)),
      scores_at_(layout_.reserve(kStripRows * kBlockKeys * kFloatBytes)),
      largest_at_(layout_.reserve(rows * kFloatBytes)),
      totals_at_(layout_.reserve(rows * kFloatBytes)),
      sums_at_(layout_.reserve(rows * padded_width_ * kFloatBytes)) {
  for (std::int64_t row = 0; row < kStripRows; ++row) {
    query_offsets_[row] = row * padded_depth_ * kFloatBytes;
    score_offsets_[row] = row * kBlockKeys * kFloatBytes;
  }
}

TileAttender::State TileAttender::start(product::Inputs inputs, std::int64_t head, Range rows,
                                        std::byte* scratch) const {
  const State state{{array_at<Row>(scratch, rows_at_), static_cast<std::size_t>(rows.count)},
                    array_at<float>(scratch, largest_at_),
                    array_at<float>(scratch, totals_at_),
                    array_at<float>(scratch, sums_at_),
                    padded_width_};
  std::fill_n(state.largest, rows.count, kMinusInfinity);
  std::fill_n(state.totals, rows.count, 0.0F);
  std::fill_n(state.sums, rows.count * padded_width_, 0.0F);

  const auto* const all = reinterpret_cast<const float*>(inputs[kQueriesInput]->host_data());
  const Dims& strides = queries_.strides;
  const std::int64_t first_head = head % shape_.key_heads * shape_.group;
  Row row{head / shape_.key_heads, first_head + rows.first % shape_.group,
          rows.first / shape_.group};
  for (std::int64_t i = 0; i < rows.count; ++i) {
    state.rows[i] = row;
    array_at<Range>(scratch, spans_at_)[i] = masks_.span_of(inputs, row);
    const float* query = all + (queries_.offset + row.batch * strides[0] + row.head * strides[1] +
                                row.query * strides[2]);
    float* const scaled = array_at<float>(scratch, queries_at_) + i * padded_depth_;
    if (strides[3] != 1) {
      for (std::int64_t k = 0; k < shape_.depth; ++k) scaled[k] = query[k * strides[3]];
      query = scaled;
    }
    functions_.scale(query, factor_, scaled, shape_.depth);
    std::fill(scaled + shape_.depth, scaled + padded_depth_, 0.0F);
    if (++row.head == first_head + shape_.group) row = {row.batch, first_head, row.query + 1};
  }
  return state;
}

TileAttender::State TileAttender::attend(product::Inputs inputs, std::int64_t head, Range rows,
                                         Range keys, std::byte* scratch) const {
  const State state = start(inputs, head, rows, scratch);
  std::int64_t end = 0;
  for (const Range& span : std::span(array_at<Range>(scratch, spans_at_), rows.count)) {
    if (span.count > 0) end = std::max(end, std::min(span.end(), keys.end()));
  }
  for (std::int64_t first = keys.first; first < end; first += kBlockKeys) {
    KeyBlock block{head, {first, std::min(kBlockKeys, end - first)}};
    for (std::int64_t row = 0; row < rows.count; row += kStripRows)
      attend_strip(inputs, block, state, {row, std::min(kStripRows, rows.count - row)}, scratch);
  }
  return state;
}

void TileAttender::attend_strip(product::Inputs inputs, KeyBlock& block, const State& state,
                                Range strip, std::byte* scratch) const {
  std::array<Range, kStripRows> seen;
  std::int64_t keys = 0;
  for (std::int64_t i = 0; i < strip.count; ++i) {
    seen[i] = overlap_of(array_at<Range>(scratch, spans_at_)[strip.first + i], block.keys);
    seen[i].first = seen[i].count > 0 ? seen[i].first - block.keys.first : 0;
    keys = std::max(keys, seen[i].end());
  }
  if (keys == 0) return;
  std::array<const float*, kStripRows> biases{};
  if (masks_.has_biases()) {
    masks_.fetch_biases(inputs, state.rows.subspan(strip.first, strip.count),
                        {block.keys.first, keys}, biases.data(), scratch);
    if (is_hidden(biases.data(), keys, state, strip)) return;
  }
  if (block.values.data == nullptr) fetch(inputs, block, scratch);

  std::byte* const queries = scratch + queries_at_ + strip.first * padded_depth_ * kFloatBytes;
  const product::Target scores{scratch + scores_at_, kBlockKeys * kFloatBytes, kFloatBytes};
  if (has_few_rows_) {
    functions_.multiply({array_at<float>(queries, 0), strip.count, padded_depth_, block.key_terms,
                         keys, array_at<float>(scores.data, 0), block.values,
                         shape_.width * kFloatBytes});
  } else {
    multiply({queries, std::span(query_offsets_).first(strip.count), product::kOneRun,
              shape_.depth * kFloatBytes},
             block.key_terms, round_up(keys, lanes_), product::zeros(), scores);
  }
  float* const first_sums = state.sums + strip.first * padded_width_;
  functions_.weigh({array_at<float>(scores.data, 0), keys, std::span(seen).first(strip.count),
                    masks_.has_biases() ? biases.data() : nullptr, softcap_,
                    state.largest + strip.first, state.totals + strip.first, first_sums,
                    padded_width_});
  const product::Target sums{reinterpret_cast<std::byte*>(first_sums), padded_width_ * kFloatBytes,
                             kFloatBytes};
  multiply({scores.data, std::span(score_offsets_).first(strip.count), product::kOneRun,
            keys * kFloatBytes},
           block.values, padded_width_, sums.read_only(), sums);
}

// Many models hide a key by the lowest float, which gives no weight once a row has seen any other.
bool TileAttender::is_hidden(const float* const* biases, std::int64_t keys, const State& state,
                             Range strip) const {
  constexpr float kLowestScore = -1e20F;
  for (std::int64_t i = strip.count; i-- > 0;) {
    const float limit =
        state.largest[strip.first + i] > kLowestScore ? 2 * kSwallowingBias : kMinusInfinity;
    if (!functions_.are_at_most(biases[i], keys, limit)) return false;
  }
  return true;
}

// Values that many strips read are packed, since rows far apart may share sets of the cache.
void TileAttender::fetch(product::Inputs inputs, KeyBlock& block, std::byte* scratch) const {
  const product::Block keys{block.head, block.keys, {0, shape_.depth}};
  const product::Block values{block.head, block.keys, {0, shape_.width}};
  block.key_terms = keys_.fetch(inputs, has_few_rows_ ? keys : keys.transposed(), scratch);
  block.values = packs_values_ ? values_.pack(inputs, values, scratch)
                               : values_.fetch(inputs, values, scratch);
}

void TileAttender::multiply(const product::LeftRows& left, const product::Source& right,
                            std::int64_t columns, const product::Source& start,
                            const product::Target& result) const {
  const product::Destination destination{result};
  const std::int64_t width =
      product::even_part(columns, kernel_.lanes * kernel_.panel_vectors, kernel_.lanes);
  for (std::int64_t first = 0; first < columns; first += width) {
    kernel_.multiply({.left = left,
                      .right = {right.data + first * kFloatBytes, right.row_step, kFloatBytes},
                      .columns = {first, std::min(width, columns - first)},
                      .start = start,
                      .carried = {},
                      .destination = &destination});
  }
}

}  // namespace tercet::neon::attention
