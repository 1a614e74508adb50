// The steps of attention(), for the composites that take other kinds of masks.
#pragma once

#include "api/shapes.hpp"

namespace tercet {

struct AttentionOperands {
  Tensor queries;
  Tensor keys;
  Tensor values;
  Tensor mask{};
  Tensor spans{};
};

/// Attention, on any floats up to float32. The result is [B, S, H, E], in the queries' type.
Tensor attend(const AttentionOperands& operands, std::optional<float> scale, float softcap = 0);

/// The spans of queries whose own keys are at these int32 `positions`. See
/// AttentionOptions::window.
Tensor causal_spans(const Tensor& positions, std::int64_t window = 0);

/// The int32 positions of `count` queries that follow `past` keys.
Tensor positions_after(Extent past, Extent count);

}  // namespace tercet
