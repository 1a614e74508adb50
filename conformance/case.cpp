#include "conformance/case.hpp"

#include <utility>

#include "conformance/cases/case_list.hpp"
#include "conformance/layout_staging.hpp"
#include "conformance/reference/families.hpp"

namespace tercet::conformance {

DataType Case::type() const {
  const bool has_condition =
      std::holds_alternative<Select>(op) || std::holds_alternative<Where>(op);
  return inputs[has_condition ? 1 : 0].info.type;
}

std::vector<TensorInfo> Case::input_infos() const {
  std::vector<TensorInfo> infos;
  infos.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) infos.push_back(info_in_layout(*this, i));
  return infos;
}

std::vector<Array> Case::make_inputs() const {
  Random random(name);
  std::vector<Array> arrays;
  for (const Input& input : inputs) {
    const Dims& shape = input.info.shape;
    const bool repeats = input.spacing == Spacing::Broadcast;
    const TensorInfo info{input.info.type, repeats ? before_broadcast(shape) : shape};
    Array parts = Array(info).parts();
    input.fill(parts, random);
    Array values = Array::from_parts(info, std::move(parts));
    arrays.push_back(repeats ? broadcast(values, shape) : std::move(values));
  }
  return arrays;
}

const std::vector<Case>& all_cases() {
  static const std::vector<Case> cases = [] {
    CaseList list;
    add_elementwise_cases(list);
    add_complex_cases(list);
    add_narrow_cases(list);
    add_spacing_cases(list);
    add_move_cases(list);
    add_reduction_cases(list);
    add_product_cases(list);
    add_activation_cases(list);
    add_quantization_cases(list);
    add_normalize_cases(list);
    add_scan_cases(list);
    add_top_k_cases(list);
    add_indexing_cases(list);
    add_pad_cases(list);
    add_pool_cases(list);
    add_resize_cases(list);
    add_suppress_cases(list);
    add_recurrence_cases(list);
    add_attention_cases(list);
    add_block_quantized_cases(list);
    add_blocked_convolution_cases(list);
    add_integer_product_cases(list);
    add_segment_cases(list);
    add_layout_cases(list);
    return std::move(list).take();
  }();
  return cases;
}

std::vector<Case> suite_cases() {
  std::vector<Case> cases = all_cases();
  for (const std::vector<Case>& more : {session_cases(), limit_cases()})
    cases.insert(cases.end(), more.begin(), more.end());
  return cases;
}

Dims before_broadcast(Dims shape) {
  for (int axis = 0; axis < shape.size(); axis += 2) shape[axis] = 1;
  return shape;
}

}  // namespace tercet::conformance
