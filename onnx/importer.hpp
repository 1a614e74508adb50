// ONNX model -> graph.
#pragma once

#include "onnx/weights/model_file.hpp"
#include "onnx/wire/model_proto.hpp"
#include "tercet/graph.hpp"

namespace tercet::onnx {

/// Errors leave out the path, which the caller adds.
Graph import_model(ModelFile&& file);
/// For a model that another runtime has parsed.
Graph import_model(const ModelProto& model, ModelFile& file);

/// Every operator that it reads, as the table of docs/onnx.md.
std::string operator_table();

}  // namespace tercet::onnx
