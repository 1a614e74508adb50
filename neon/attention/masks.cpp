#include "neon/attention/masks.hpp"

#include <algorithm>
#include <limits>

namespace tercet::neon::attention {

Masks::Masks(const AttentionShape& shape, const KernelSpec& spec, product::ScratchLayout& layout)
    : keys_(shape.keys), mask_input_(shape.mask_input), spans_input_(shape.spans_input) {
  if (spans_input_) spans_ = spec.inputs[*spans_input_];
  if (!mask_input_) return;
  mask_ = spec.inputs[*mask_input_];
  biases_at_ = layout.reserve(kStripRows * kBlockKeys * sizeof(float));
}

Range Masks::span_of(product::Inputs inputs, const Row& row) const {
  if (!spans_input_) return {0, keys_};
  const auto* const span =
      reinterpret_cast<const std::int32_t*>(inputs[*spans_input_]->host_data()) +
      (spans_.offset + row.batch * spans_.strides[0] + row.query * spans_.strides[1]);
  const std::int64_t first = std::clamp<std::int64_t>(span[0], 0, keys_);
  return {first, std::clamp<std::int64_t>(span[spans_.strides[2]], first, keys_) - first};
}

// Neighbours often have the same, since most masks serve all heads.
void Masks::fetch_biases(product::Inputs inputs, std::span<const Row> rows, Range keys,
                         const float** biases, std::byte* scratch) const {
  const std::byte* const data = inputs[mask_input_.value_or(0)]->host_data();
  const std::int64_t size = product::bytes_of(mask_.type);
  const Dims& strides = mask_.strides;
  const std::byte* before = nullptr;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::byte* const from =
        data + size * (mask_.offset + rows[i].batch * strides[0] + rows[i].head * strides[1] +
                       rows[i].query * strides[2] + keys.first * strides[3]);
    float* const room = reinterpret_cast<float*>(scratch + biases_at_) + i * kBlockKeys;
    biases[i] = i > 0 && from == before ? biases[i - 1] : as_biases(from, keys.count, room);
    before = from;
  }
}

const float* Masks::as_biases(const std::byte* from, std::int64_t count, float* room) const {
  const std::int64_t padded = product::round_up(count, functions_.lanes);
  const std::int64_t stride = mask_.strides[3];
  const bool is_ready = stride == 1 && count == padded;
  if (mask_.type == DataType::Float) {
    const auto* const floats = reinterpret_cast<const float*>(from);
    if (is_ready) return floats;
    for (std::int64_t i = 0; i < count; ++i) room[i] = floats[i * stride];
    std::fill(room + count, room + padded, -std::numeric_limits<float>::infinity());
    return room;
  }
  const auto* const bools = reinterpret_cast<const std::uint8_t*>(from);
  std::array<std::uint8_t, kBlockKeys> gathered{};
  for (std::int64_t i = 0; !is_ready && i < count; ++i) gathered[i] = bools[i * stride];
  functions_.biases_of(is_ready ? bools : gathered.data(), room, count);
  return room;
}

}  // namespace tercet::neon::attention
