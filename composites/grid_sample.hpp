// GridSample, as a gather of every tap and a weighted sum, and AffineGrid, which feeds it.
#pragma once

#include "composites/operands.hpp"

namespace tercet::composites {

Decomposition define_grid_sample(AttributeReader& node);
Decomposition define_affine_grid(AttributeReader& node);

/// A float or complex type that holds the numbers of `type`, to interpolate them in.
DataType interpolated_type(DataType type);

}  // namespace tercet::composites
