// Tensors in NumPy's ".npy" format.
#pragma once

#include <filesystem>
#include <string_view>

#include "core/base/whole_file.hpp"
#include "tercet/tensor.hpp"

namespace tercet {

Tensor decode_npy(std::string_view file);

/// `tensor` is contiguous and on the CPU. Throws if the format cannot hold it.
FileDraft draft_npy(const Tensor& tensor, const std::filesystem::path& path);

}  // namespace tercet
