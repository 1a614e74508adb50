#include "composites/heads.hpp"

#include "composites/operands.hpp"
#include "core/base/fail.hpp"

namespace tercet::composites {

Tensor by_heads(const Tensor& x, std::int64_t heads, std::string_view name) {
  if (x.rank() == 4) return x;
  const Shape shape = shape_of(x);
  if (x.rank() != 3) reject("{} has shape {}; it must have rank 3 or 4", name, shape);
  if (heads < 1 || shape[2] % heads != 0)
    reject("{} has shape {}, which does not divide into {} heads", name, shape, heads);
  return transpose(reshape(x, {shape[0], shape[1], heads, shape[2] / heads}), {0, 2, 1, 3});
}

Tensor with_heads_joined(const Tensor& x) {
  const Shape shape = shape_of(x);
  return reshape(transpose(x, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

Tensor after_past(const Tensor& past, const Tensor& added) {
  return past.defined() ? concat({past, added}, 2) : added;
}

// In the order in which a projection gives its heads, and a cache keeps them.
Tensor rotated(const Tensor& heads, const Tensor& cosines, const Tensor& sines,
               bool is_interleaved) {
  const Dims swapped{0, 2, 1, 3};
  return transpose(rotary_embedding(transpose(heads, swapped), unsqueeze(cosines, {-2}),
                                    unsqueeze(sines, {-2}), is_interleaved),
                   swapped);
}

Tensor spans_within(const Tensor& spans, const Tensor& lengths) {
  const Tensor counts = as_type(
      lengths.type() == DataType::Int64 ? clip(lengths, 0, INT32_MAX) : lengths, DataType::Int32);
  return minimum(spans.defined() ? spans : Tensor::from({0, INT32_MAX}, {2}),
                 unsqueeze(counts, {1, 2}));
}

}  // namespace tercet::composites
