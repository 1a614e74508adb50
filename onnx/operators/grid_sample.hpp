// GridSample, as a gather of every tap and a weighted sum.
#pragma once

#include "onnx/operators/node_reader.hpp"

namespace tercet::onnx {

Lowering import_grid_sample(NodeReader& node);

/// A float or complex type that holds the numbers of `type`, to interpolate them in.
DataType interpolated_type(DataType type);

}  // namespace tercet::onnx
