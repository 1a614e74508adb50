// ONNX model -> graph.
#pragma once

#include <string_view>

#include "tercet/graph.hpp"

namespace tercet::onnx {

/// The graph keeps no reference to `bytes`.
Graph import_model(std::string_view bytes);

}  // namespace tercet::onnx
