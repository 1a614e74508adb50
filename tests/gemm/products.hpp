// Making and checking the cases of these tests. Values are small integers, whose float32 sums are
// exact in any order: one term too few or too many shows, as does a second rounding.
#pragma once

#include <vector>

#include "conformance/case.hpp"
#include "tercet/device.hpp"

namespace tercet::testing {

using conformance::Case;
using conformance::Random;
using conformance::Spacing;

/// Integers take any bits, so that their sums wrap.
conformance::Input factor(DataType type, const Dims& shape, Spacing spacing = Spacing::Dense);

Case matmul_case(const conformance::Input& a, const conformance::Input& b);
/// With a bias, if `inputs` has three.
Case convolution_case(const Convolution& options, const std::vector<conformance::Input>& inputs);

/// With any spacings, and extents up to `most`.
Case random_matmul(Random& random, DataType type, std::int64_t most);
/// With any spacings, rank and options, and up to `most_channels` input channels in a group.
Case random_convolution(Random& random, DataType type, std::int64_t most_channels);

/// That `device` gives exactly the reference's values, and writes nothing else.
void expect_exact(const Case& tested, const Device& device);

/// That, with random blocks, BlockedConvolution gives the bits of the plain `tested`: in a direct
/// call, and in a session, which packs the weights. A GPU sums both in one order, and so gets
/// inexact values.
void expect_same_bits_in_blocks(Case tested, Random& random, const Device& device);

/// As expect_exact(), but each input is aligned, has its axis of `innermost` dense, and has a gap
/// of NaNs that pads that axis to a multiple of four: the spacings in which a GPU loads 128 bits at
/// a time.
void expect_exact_in_vectors(const Case& tested, const std::vector<int>& innermost,
                             const Device& device);

}  // namespace tercet::testing
