// A copy of a convolution's x in which four channels of a pixel are one word, as a Multiplier reads
// them. Each byte is then interleaved once, and not once for each tap.
#pragma once

#include <memory>

#include "neon/gemm/geometry.hpp"

namespace tercet::neon::integer {

/// Whether the method applies to this convolution.
bool suits_channel_words(const gemm::Geometry& geometry, const KernelSpec& spec);

/// The kernel that writes the copy to the workspace, which needs a byte for each element of x.
std::unique_ptr<DeviceKernel> channel_words_kernel(const gemm::Geometry& geometry);

/// The convolution as it reads that copy: each element is a word.
gemm::Geometry on_channel_words(gemm::Geometry geometry);

/// The weights in the matching order: [outputs, words, z, y, x, 4].
View in_word_order(View weights);

}  // namespace tercet::neon::integer
