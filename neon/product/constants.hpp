// What a kernel may conclude from the facts about a session's constants.
#pragma once

#include "core/kernels/primitive.hpp"

namespace tercet::neon::product {

/// Whether the zero points of the 8-bit factor number `input` are known to be in the middle of its
/// range, so that as int8 it has none.
inline bool is_symmetric(const KernelSpec& spec, int input) {
  const std::uint8_t middle = spec.inputs[2 + input].type == DataType::Int8 ? 0 : 0x80;
  return spec.facts_about(2 + input).uniform_byte == middle;
}

}  // namespace tercet::neon::product
