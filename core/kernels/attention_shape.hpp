// The extents and the optional inputs of an AttentionPrimitive's spec.
#pragma once

#include <optional>

#include "core/kernels/primitive.hpp"

namespace tercet {

/// A bias below this takes the place of its score, which rounding would lose anyway.
inline constexpr float kSwallowingBias = -1e30F;

inline constexpr int kQueriesInput = 0;
inline constexpr int kKeysInput = 1;
inline constexpr int kValuesInput = 2;

/// The queries that share a head of keys are its rows. Row r is query r / group, in head r % group
/// of that group, so neighbouring rows see nearly the same keys.
struct AttentionShape {
  explicit AttentionShape(const KernelSpec& spec)
      : batches(spec.inputs[kKeysInput].shape[0]),
        key_heads(spec.inputs[kKeysInput].shape[1]),
        group(spec.inputs[kQueriesInput].shape[1] / key_heads),
        queries(spec.inputs[kQueriesInput].shape[2]),
        keys(spec.inputs[kKeysInput].shape[2]),
        depth(spec.inputs[kKeysInput].shape[3]),
        width(spec.inputs[kValuesInput].shape[3]) {
    for (int input = kValuesInput + 1; input < std::ssize(spec.inputs); ++input)
      (spec.inputs[input].type == DataType::Int32 ? spans_input : mask_input) = input;
  }

  std::int64_t rows() const { return queries * group; }

  std::int64_t batches;
  std::int64_t key_heads;
  std::int64_t group;
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t depth;  ///< Of a query and a key.
  std::int64_t width;  ///< Of a value.
  std::optional<int> mask_input{};
  std::optional<int> spans_input{};
};

}  // namespace tercet
