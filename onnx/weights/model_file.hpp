// A model's file, and the tensors that it holds or points to.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <unordered_map>

#include "core/constant_budget.hpp"
#include "core/mapped_file.hpp"
#include "onnx/tensor_proto.hpp"

namespace tercet::onnx {

class ModelFile {
 public:
  explicit ModelFile(const std::filesystem::path& path);
  /// Its tensors are copies.
  explicit ModelFile(std::span<const std::byte> in_memory);
  ModelFile(const ModelFile&) = delete;
  ModelFile& operator=(const ModelFile&) = delete;
  ~ModelFile();

  std::string_view bytes() const { return bytes_; }

  /// The tensor that a message within bytes() describes: the same one each time. A large one stays
  /// in its file, and must not be written to.
  Tensor tensor(std::string_view message, bool is_sparse);

 private:
  Tensor decode(std::string_view message);
  Tensor decode_external(const TensorProto& proto);
  std::shared_ptr<MappedFile> open_external(std::string_view location);

  std::filesystem::path path_;
  std::shared_ptr<MappedFile> file_;  // Null for a model in memory.
  std::string_view bytes_;
  ConstantBudget budget_;
  std::unordered_map<const char*, Tensor> tensors_;  // By their messages.
  std::map<std::filesystem::path, std::weak_ptr<MappedFile>> external_files_;
};

}  // namespace tercet::onnx
