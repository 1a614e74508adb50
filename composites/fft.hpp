// The fast Fourier transform, as small matrix products with twiddles between them, so that it runs
// on every device.
#pragma once

#include "api/shapes.hpp"

namespace tercet::composites {

/// Of each row of float32 or float64 [rows, n, parts], where one part is real and two are complex.
/// It gives the first `bins` of them, as [rows, bins, 2]. The inverse is not divided by n.
Tensor fourier_transform(const Tensor& x, std::int64_t bins, bool is_inverse);

}  // namespace tercet::composites
