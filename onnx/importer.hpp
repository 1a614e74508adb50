// ONNX model -> graph.
#pragma once

#include "onnx/weights/model_file.hpp"
#include "tercet/graph.hpp"

namespace tercet::onnx {

/// Errors leave out the path, which the caller adds.
Graph import_model(ModelFile&& file);

/// Every operator that it reads, as the table of docs/onnx.md.
std::string operator_table();

}  // namespace tercet::onnx
