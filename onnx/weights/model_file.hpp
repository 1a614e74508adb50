// A model's file, and the tensors that it holds or points to. All are copies, in memory or in a
// snapshot, so nothing that happens to the files afterwards reaches the model.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "core/base/file_snapshot.hpp"
#include "core/ir/constant_budget.hpp"
#include "onnx/tensor_proto.hpp"

namespace tercet::onnx {

class ModelFile {
 public:
  explicit ModelFile(const std::filesystem::path& path);
  explicit ModelFile(std::span<const std::byte> in_memory);
  ModelFile(const ModelFile&) = delete;
  ModelFile& operator=(const ModelFile&) = delete;
  ~ModelFile();

  std::string_view bytes() const { return bytes_; }

  /// The tensor that a message within bytes() describes: the same one each time. It must not be
  /// written to.
  Tensor tensor(std::string_view message, bool is_sparse);

  /// The bytes of a tensor that TensorProto::is_packed().
  Tensor packed_tensor(std::string_view message);

  /// Copies the raw values of a tensor whose message has only its type and shape. tensor() or
  /// packed_tensor() then gives them.
  void supply(std::string_view message, std::span<const std::byte> values);

 private:
  using ExternalRange = std::tuple<std::filesystem::path, std::size_t, std::size_t>;

  Tensor decode(const TensorProto& proto, std::string_view message);
  Tensor decode_external(const TensorProto& proto);
  BufferPtr copy_of(const InputFile& file, std::size_t offset, std::size_t bytes);
  std::shared_ptr<FileSnapshot> snapshot_if_large(const InputFile& file, std::size_t offset,
                                                  std::size_t bytes);

  std::filesystem::path path_;  // Empty for a model in memory.
  // The model's own bytes are in one of these two, or are the caller's.
  std::shared_ptr<FileSnapshot> snapshot_;
  std::string contents_;
  std::string_view bytes_;
  std::size_t bytes_read_ = 0;  // From all files so far.
  ConstantBudget budget_;
  std::unordered_map<const char*, Tensor> tensors_;                     // By their messages.
  std::map<std::filesystem::path, InputFile::Version> external_files_;  // As first opened.
  std::map<ExternalRange, BufferPtr> external_data_;
};

}  // namespace tercet::onnx
