#include "conformance/layout_staging.hpp"

#include <cmath>

#include "core/operators/definition.hpp"
#include "tercet/layouts.hpp"

namespace tercet::conformance {
namespace {

const std::vector<std::int64_t> kStoredRows{0, 7, 0, 33, 8};

bool takes_layout(const Case& staged, std::size_t input) {
  if (staged.layout == Layout::Strided) return false;
  return is_elementwise(staged.op) ? !staged.inputs[input].info.shape.empty() : input == 0;
}

LayoutOptions options_for(Layout layout) {
  if (layout == Layout::Mkldnn) return {{4}};
  const bool has_blocks = layout == Layout::SparseBsr || layout == Layout::SparseBsc;
  return {has_blocks ? Dims{2, 3} : Dims(), DataType::Int64};
}

Tensor offsets_of(const std::vector<std::int64_t>& lengths, const Device& device) {
  std::vector<std::int64_t> offsets{0};
  for (const std::int64_t length : lengths) offsets.push_back(offsets.back() + length);
  return Tensor::from(offsets, {std::ssize(offsets)}).to(device);
}

// Eight blocks of 2 x 3, none of them in the first two rows.
Tensor sparse_model(Layout layout) {
  const Tensor blocks =
      Tensor::from<std::uint8_t>({0, 0, 0, 0, 1, 1, 0, 1, 0, 1, 0, 0, 1, 1, 1, 1}, {4, 1, 4, 1});
  return to_layout(reshape(expand(blocks, {4, 2, 4, 3}), {8, 12}), layout, options_for(layout));
}

Tensor as_stored_values(const Tensor& values, Layout layout) {
  if (layout == Layout::Jagged) return jagged(values, offsets_of(kStoredRows, values.device()));
  if (layout == Layout::Mkldnn)
    return to_layout(reshape(values, {1, 6, 8}), layout, options_for(layout));
  const Tensor model = sparse_model(layout);
  return model.with_values(reshape(values, model.values().shape()));
}

}  // namespace

TensorInfo info_in_layout(const Case& staged, std::size_t input) {
  TensorInfo info = staged.inputs[input].info;
  if (!takes_layout(staged, input)) return info;
  if (is_elementwise(staged.op)) {
    info.shape = staged.layout == Layout::Jagged   ? Dims{std::ssize(kStoredRows), 0}
                 : staged.layout == Layout::Mkldnn ? Dims{1, 6, 8}
                                                   : Dims{8, 12};
  }
  if (staged.layout == Layout::Jagged) info.shape[1] = kRagged;
  return {info.type, info.shape, staged.layout, options_for(staged.layout)};
}

std::vector<Tensor> inputs_in_layout(const Case& staged, std::vector<Tensor> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!takes_layout(staged, i)) continue;
    Tensor& x = inputs[i];
    x = is_elementwise(staged.op)     ? as_stored_values(x, staged.layout)
        : !staged.row_lengths.empty() ? from_padded(x, offsets_of(staged.row_lengths, x.device()))
                                      : to_layout(x, staged.layout, options_for(staged.layout));
  }
  return inputs;
}

Tensor result_as_strided(const Case& staged, const Tensor& result) {
  if (result.layout() == Layout::Strided) return result;
  if (is_elementwise(staged.op)) {
    const bool has_padding = result.layout() == Layout::Mkldnn;
    return reshape(has_padding ? to_layout(result, Layout::Strided) : result.values(), {-1});
  }
  if (staged.op == Operator(Normalize{NormalizeOp::LogSoftmax, {1}}))
    return to_padded(result, -HUGE_VAL);
  return to_layout(result, Layout::Strided);
}

}  // namespace tercet::conformance
