#include "onnx/weights/model_file.hpp"

#include "core/fail.hpp"
#include "core/handles.hpp"
#include "core/types.hpp"
#include "core/view.hpp"
#include "onnx/weights/external_data.hpp"
#include "onnx/weights/sparse_tensor.hpp"

namespace tercet::onnx {
namespace {

// Anything smaller is copied, so that no shape, and no small model, depends on its file later.
constexpr std::size_t kLeastMappedTensor = std::size_t{8} << 10;
constexpr std::size_t kLeastMappedFile = std::size_t{1} << 20;

Tensor tensor_within(const std::shared_ptr<MappedFile>& file, std::string_view raw,
                     const TensorInfo& info) {
  if (!file || raw.size() < kLeastMappedTensor || file->bytes().size() < kLeastMappedFile)
    return Tensor::from_bytes(std::as_bytes(std::span(raw)), info);
  return Internal::tensor({View::dense(info), Internal::backend(Device()),
                           buffer_within(file, raw, size_of(real_type_of(info.type)))});
}

}  // namespace

ModelFile::ModelFile(const std::filesystem::path& path)
    : path_(path), file_(std::make_shared<MappedFile>(path)), bytes_(file_->bytes()) {
  budget_.allow_for(bytes().size());
}

ModelFile::ModelFile(std::span<const std::byte> in_memory)
    : bytes_(reinterpret_cast<const char*>(in_memory.data()), in_memory.size()) {
  budget_.allow_for(bytes().size());
}

ModelFile::~ModelFile() {
  if (file_) file_->evict(bytes());
}

Tensor ModelFile::tensor(std::string_view message, bool is_sparse) {
  Tensor& known = tensors_[message.data()];
  if (known.defined()) return known;
  known = is_sparse ? decode_sparse_tensor(message, [&](auto part) { return decode(part); })
                    : decode(message);
  return known;
}

Tensor ModelFile::decode(std::string_view message) {
  const TensorProto proto = parse_tensor(message);
  const TensorInfo info = proto.info();
  if (proto.is_external) return decode_external(proto);
  if (proto.raw && info.type != DataType::String && proto.raw->size() == byte_size(info))
    return tensor_within(file_, *proto.raw, info);
  if (file_ && message.size() >= kLeastMappedTensor) file_->evict(message);
  return proto.copy_of_values();
}

Tensor ModelFile::decode_external(const TensorProto& proto) {
  const auto context = [&] { return "external data " + quote(proto.external.location); };
  return in_context(context, [&] {
    const std::shared_ptr<MappedFile> file = open_external(proto.external.location);
    const TensorInfo info = proto.info();
    return tensor_within(file, external_bytes(file->bytes(), proto.external, info), info);
  });
}

std::shared_ptr<MappedFile> ModelFile::open_external(std::string_view location) {
  if (!file_) fail(ErrorCode::InvalidFile, "a model in memory has no folder; load it by its path");
  const auto [entry, is_new] = external_files_.try_emplace(find_external_file(path_, location));
  std::shared_ptr<MappedFile> file = entry->second.lock();
  if (!file) entry->second = file = std::make_shared<MappedFile>(entry->first);
  if (is_new) budget_.allow_for(file->bytes().size());
  return file;
}

}  // namespace tercet::onnx
