// ONNX model -> graph.
#pragma once

#include <filesystem>

#include "tercet/graph.hpp"

namespace tercet::onnx {

/// Errors leave out the path, which the caller adds.
Graph import_model(const std::filesystem::path& path);

}  // namespace tercet::onnx
