// Finding the data that a model keeps in other files. A model is not trusted to name any file.
#pragma once

#include <filesystem>
#include <string_view>

#include "core/base/input_file.hpp"
#include "onnx/tensor_proto.hpp"

namespace tercet::onnx {

/// The real path of the file at `location`, which must lie in or below the model's folder. If the
/// model is itself a link, as in a Hugging Face cache, it may also lie beside the model's target.
std::filesystem::path find_external_file(const std::filesystem::path& model,
                                         std::string_view location);

/// Where a tensor of this type and shape starts. Throws unless `file` holds all of it.
std::size_t external_offset(const InputFile& file, const ExternalData& data,
                            const TensorInfo& info);

}  // namespace tercet::onnx
