// What the kinds of attention share. Heads are [batch, heads, sequence, size].
#pragma once

#include "api/shapes.hpp"

namespace tercet::composites {

/// From heads, or from [batch, sequence, heads * size].
Tensor by_heads(const Tensor& x, std::int64_t heads, std::string_view name);
/// Back to that.
Tensor with_heads_joined(const Tensor& x);

/// Keys or values after those of `past`, which may be undefined.
Tensor after_past(const Tensor& past, const Tensor& added);

/// By angles that are [batch, sequence, pairs].
Tensor rotated(const Tensor& heads, const Tensor& cosines, const Tensor& sines,
               bool is_interleaved);

/// Spans that end within the `lengths` [batch]. Without `spans`, those are all the keys.
Tensor spans_within(const Tensor& spans, const Tensor& lengths);

}  // namespace tercet::composites
