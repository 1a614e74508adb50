// Reading models, and reading and writing tensors.
#pragma once

#include <filesystem>

#include "tercet/graph.hpp"
#include "tercet/tensor.hpp"

namespace tercet {

/// Reads an ONNX model. An operator that Tercet lacks is reported by check() and by Session.
/// Large weights stay mapped: while the graph lives, replace its files rather than rewriting them.
Graph load_onnx(const std::filesystem::path& path);

/// Reads a NumPy ".npy" file or an ONNX TensorProto ".pb" file into a CPU tensor.
Tensor load_tensor(const std::filesystem::path& path);

/// Writes a ".npy" or ".pb" file, whole or not at all.
void save_tensor(const Tensor& tensor, const std::filesystem::path& path);

}  // namespace tercet
