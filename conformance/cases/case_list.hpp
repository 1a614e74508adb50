// Building the case list. Each operator on each type is a shader for a GPU to compile, and every
// case also runs under an emulator: try values on every type, but shapes on only a few.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/case.hpp"
#include "conformance/cases/fills.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"

namespace tercet::conformance {

class CaseList {
 public:
  /// `label` ends the case's name.
  void add(const Operator& op, std::string_view label, std::vector<Input> inputs,
           Spacing output_spacing = Spacing::Offset);
  void add(Case added, std::string_view label);

  std::vector<Case> take() && { return std::move(cases_); }

 private:
  std::vector<Case> cases_;
};

void add_elementwise_cases(CaseList& list);
void add_complex_cases(CaseList& list);
void add_narrow_cases(CaseList& list);
void add_spacing_cases(CaseList& list);
void add_move_cases(CaseList& list);
void add_reduction_cases(CaseList& list);
void add_product_cases(CaseList& list);
void add_activation_cases(CaseList& list);
void add_quantization_cases(CaseList& list);
void add_normalize_cases(CaseList& list);
void add_scan_cases(CaseList& list);
void add_top_k_cases(CaseList& list);
void add_indexing_cases(CaseList& list);
void add_pad_cases(CaseList& list);
void add_pool_cases(CaseList& list);
void add_resize_cases(CaseList& list);
void add_suppress_cases(CaseList& list);
void add_recurrence_cases(CaseList& list);
void add_attention_cases(CaseList& list);
void add_block_quantized_cases(CaseList& list);
void add_blocked_convolution_cases(CaseList& list);
void add_integer_product_cases(CaseList& list);
void add_segment_cases(CaseList& list);
void add_layout_cases(CaseList& list);
void add_layer_cases(CaseList& list);

/// The types for which validate() accepts inputs of these shapes, all of that type.
std::vector<DataType> accepted_types(const Operator& op, const std::vector<Dims>& shapes);

/// "2x3", or "scalar".
std::string label_of(const Dims& shape);
std::string_view label_of(Spacing spacing);

/// A type for each size of element that every back end computes on.
inline constexpr std::array kEachWidth{DataType::Uint8, DataType::Float16, DataType::Float,
                                       DataType::Int64};

/// The spacings of an input other than Dense.
inline constexpr std::array kViewSpacings{
    Spacing::Offset,     Spacing::Padded,       Spacing::Strided,  Spacing::Reversed,
    Spacing::Transposed, Spacing::ChannelsLast, Spacing::Broadcast};

}  // namespace tercet::conformance
