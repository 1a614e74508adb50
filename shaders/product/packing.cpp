#include "shaders/product/packing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "shaders/launch/layout.hpp"

namespace tercet::shaders::product {
namespace {

constexpr std::int64_t kWordBytes = sizeof(std::uint32_t);

// Of element `number` of the view, in row-major order.
std::int64_t position_of(const View& view, std::int64_t number) {
  std::int64_t position = view.offset;
  for (int axis = view.rank() - 1; axis >= 0; number /= view.shape[axis--])
    position += number % view.shape[axis] * view.strides[axis];
  return position;
}

View taps_of(const Array& right, const ByAxis<std::int64_t>& extents) {
  return {right.batches.type, Dims(std::span(extents).subspan(kTapZ)),
          Dims(std::span(right.strides).subspan(kTapZ))};
}

}  // namespace

Panels::Panels(const Problem& problem, int word_terms)
    : right_(problem.right),
      extents_(problem.extents),
      has_sums_(problem.has_zero_points()),
      word_terms_(word_terms),
      words_(divide_up(extents_[kDepth], word_terms)),
      taps_(problem.taps()),
      panels_(divide_up(extents_[kColumn], kColumns)),
      sources_(right_.batches),
      array_{1, View::dense({DataType::Uint32, right_.batches.shape})} {
  std::int64_t stride = kColumns;
  for (const auto& [axis, count] :
       {std::pair(kDepth, words_), std::pair(kTapX, extents_[kTapX]),
        std::pair(kTapY, extents_[kTapY]), std::pair(kTapZ, extents_[kTapZ]),
        std::pair(kColumn, panels_), std::pair(kGroup, extents_[kGroup])})
    array_.strides[axis] = std::exchange(stride, stride * count);

  const bool is_shared = footprint(sources_).size() == 1;
  for (std::int64_t& own : array_.batches.strides) own *= is_shared ? 0 : stride;
  if (is_shared) sources_.shape = sources_.strides = {};
  sources_.shape.push_back(extents_[kGroup]);
  sources_.strides.push_back(right_.strides[kGroup]);
}

bool Panels::are_affordable(const GpuLimits& limits) const {
  constexpr double kSmallBytes = 256 << 10;
  std::int64_t span = footprint(right_.batches).size();
  for (int axis = 0; axis < kAxisCount; ++axis)
    span += (extents_[axis] - 1) * std::abs(right_.strides[axis]);
  const double bytes = static_cast<double>(matrices()) * static_cast<double>(panels_) * kColumns *
                       static_cast<double>(words_per_column() + 1) * kWordBytes;
  return bytes <= static_cast<double>(binding_range(limits)) / 2 &&
         bytes <= std::max(kSmallBytes, 2.0 * static_cast<double>(span) * kWordBytes / word_terms_);
}

Operand Panels::operand(Slot slot) const {
  const std::int64_t sums = has_sums_ ? matrices() * panels_ * kColumns : 0;
  return {slot, View::dense({DataType::Uint32, {first_sum() + sums}})};
}

void Panels::pack_column(const std::byte* from, std::uint32_t* to, std::uint32_t* sum) const {
  const DataType type = right_.batches.type;
  const auto size = static_cast<std::int64_t>(size_of(type));
  const View taps = taps_of(right_, extents_);
  for (std::int64_t tap = 0; tap < taps_; ++tap, to += words_ * kColumns) {
    const std::byte* term = from + position_of(taps, tap) * size;
    for (std::int64_t k = 0; k < extents_[kDepth]; ++k, term += right_.strides[kDepth] * size) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, term, size);
      if (has_sums_) {
        bits = (bits ^ flip_of(type)) & 0xFF;
        *sum += static_cast<std::int8_t>(bits);
      }
      to[k / word_terms_ * kColumns] |= bits << (8 * size * (k % word_terms_));
    }
  }
}

void Panels::pack(const std::byte* factor, std::byte* panels) const {
  std::memset(panels, 0, bytes());
  auto* const words = reinterpret_cast<std::uint32_t*>(panels);
  const auto size = static_cast<std::int64_t>(size_of(right_.batches.type));
  for (std::int64_t matrix = 0; matrix < matrices(); ++matrix) {
    for (std::int64_t column = 0; column < extents_[kColumn]; ++column) {
      const std::int64_t from = position_of(sources_, matrix) + column * right_.strides[kColumn];
      const std::int64_t panel = matrix * panels_ + column / kColumns;
      pack_column(factor + from * size, words + panel * array_.strides[kColumn] + column % kColumns,
                  has_sums_ ? words + first_sum() + panel * kColumns + column % kColumns : nullptr);
    }
  }
}

Packing Panels::packing() const {
  const auto packed = [*this](HostConstants constants) {
    BufferPtr buffer = allocate_host(bytes());
    pack(constants[1]->host_data(), buffer->host_data());
    return buffer;
  };
  return {1,
          fmt::format("panels of {} terms a word{}, in {} groups of {} x {} x {}", word_terms_,
                      has_sums_ ? " with sums" : "", extents_[kGroup], extents_[kColumn], taps_,
                      extents_[kDepth]),
          packed};
}

Pass Panels::pass(Shader shader, const KernelSpec& spec, const GpuLimits& limits) const {
  const auto describe = [&](const Box& box) {
    ShaderLaunch launch{{{1, spec.inputs[1]}, operand(kWorkspaceSlot)}, {}, box[0].count};
    Parameters& parameters = launch.parameters;
    parameters.add("first", box[0].begin);
    parameters.add("count", box[0].count);
    parameters.add_count("words", words_);
    parameters.add_count("taps", taps_);
    parameters.add_count("panels", panels_);
    parameters.add_axes("matrix_axes", sources_);
    parameters.add_axes("tap_axes", taps_of(right_, extents_));
    parameters.add("real_columns", extents_[kColumn]);
    parameters.add("depth", extents_[kDepth]);
    parameters.add("right_column_stride", right_.strides[kColumn]);
    parameters.add("right_depth_stride", right_.strides[kDepth]);
    parameters.add("right_flip", flip_of(right_.batches.type));
    launch.operations = static_cast<double>(box[0].count * (80 + 40 * word_terms_));
    launch.bytes = static_cast<double>(box[0].count) * 8 * kQuadBytes;
    return launch;
  };
  return make_pass(std::move(shader), work_axes({first_sum() / 4}), describe, limits);
}

}  // namespace tercet::shaders::product
