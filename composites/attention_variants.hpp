// The later parts of LinearAttention and FlexAttention, which the ONNX reader joins with a loop and
// with the node's subgraphs. Each operator's own definition is its first part. All take its
// attributes.
#pragma once

#include "core/ir/composite.hpp"

namespace tercet::composites {

/// LinearAttention's first part gives the state, and then so many tensors with a row for each
/// token.
inline constexpr int kTokenRows = 5;
/// From the state and those rows to the next state and the token's output.
const Definition& linear_attention_step();
/// From the last state, the stacked outputs and the node's inputs to its results.
const Definition& linear_attention_results();

/// From FlexAttention's probabilities and its values to its result. Its first part gives the
/// scores.
const Definition& flex_attention_result();

}  // namespace tercet::composites
