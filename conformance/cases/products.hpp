// The shapes that every kind of matrix product and convolution is tried on.
#pragma once

#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {

struct ConvolutionShape {
  std::string_view label;
  Dims x;
  Dims weights;
  Convolution options{};
};

std::vector<std::pair<Dims, Dims>> matmul_shapes();
std::vector<ConvolutionShape> convolution_shapes();

}  // namespace tercet::conformance
