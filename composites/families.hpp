// Each file of this folder lists the operators that it defines.
#pragma once

#include <vector>

#include "composites/operands.hpp"

namespace tercet::composites {

using Definitions = std::vector<Definition>;

Definitions elementwise_operators();
Definitions reduction_operators();
Definitions shape_operators();
Definitions linear_operators();
Definitions activation_operators();
Definitions quantization_operators();
Definitions normalization_operators();
Definitions ordering_operators();
Definitions indexing_operators();
Definitions layout_operators();
Definitions pooling_operators();
Definitions resampling_operators();
Definitions detection_operators();
Definitions integer_product_operators();
Definitions recurrent_operators();
Definitions attention_operators();
Definitions algebra_operators();
Definitions signal_operators();
Definitions random_operators();
Definitions sequence_operators();
Definitions loss_operators();
Definitions selection_operators();
Definitions roi_operators();
Definitions patch_operators();
Definitions spectrum_operators();
Definitions linear_attention_operators();
Definitions decoder_state_operators();

// Of the domain ai.onnx.preview.
Definitions preview_operators();

// Of the domain com.microsoft.
Definitions quantizer_operators();
Definitions fused_operators();
Definitions multi_head_operators();
Definitions group_query_operators();
Definitions block_quantized_operators();

}  // namespace tercet::composites
