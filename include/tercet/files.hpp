// Reading models, and reading and writing tensors.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "tercet/graph.hpp"
#include "tercet/tensor.hpp"

#pragma GCC visibility push(default)
namespace tercet {

/// Reads an ONNX model. An operator that Tercet lacks is reported by check() and by Session.
/// The graph has its own copy of the weights, so its files may then be changed or removed.
Graph load_onnx(const std::filesystem::path& path);

/// load_onnx(), for a model in memory, which may be released afterwards. It can have no external
/// data.
Graph load_onnx_bytes(std::span<const std::byte> model);

/// Reads a NumPy ".npy" file or an ONNX TensorProto ".pb" file into a CPU tensor.
Tensor load_tensor(const std::filesystem::path& path);

/// Writes a ".npy" or ".pb" file, whole or not at all. A symbolic link is followed, and a pipe, a
/// device or a read-only file is an error.
void save_tensor(const Tensor& tensor, const std::filesystem::path& path);

}  // namespace tercet
#pragma GCC visibility pop
