#include "onnx/weights/model_file.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/tensor/handles.hpp"
#include "core/tensor/types.hpp"
#include "core/tensor/view.hpp"
#include "onnx/weights/external_data.hpp"
#include "onnx/weights/sparse_tensor.hpp"

namespace tercet::onnx {
namespace {

// A model of up to this size is simply held in memory, and writes nothing to the disk.
constexpr std::size_t kMostBytesInMemory = std::size_t{4} << 20;
// Smaller tensors are always in memory: the pages around them would cost more than they do.
constexpr std::size_t kLeastMappedTensor = std::size_t{8} << 10;
// The same for external data, where each tensor is a mapping, of which Linux allows 65,530.
constexpr std::size_t kLeastSnapshot = std::size_t{32} << 10;
constexpr std::size_t kMostSnapshotsOfAFile = 4096;

Tensor weight_over(BufferPtr buffer, const TensorInfo& info) {
  return Internal::tensor({View::dense(info), Internal::backend(Device()), std::move(buffer)});
}

}  // namespace

ModelFile::ModelFile(const std::filesystem::path& path) : path_(path) {
  const InputFile file(path);
  budget_.allow_for(file.size());
  snapshot_ = snapshot_if_large(file, 0, file.size());
  if (!snapshot_) {
    contents_.resize(file.size());
    file.read(0, std::as_writable_bytes(std::span(contents_)));
  }
  bytes_ = snapshot_ ? snapshot_->bytes() : contents_;
}

ModelFile::ModelFile(std::span<const std::byte> in_memory)
    : bytes_(reinterpret_cast<const char*>(in_memory.data()), in_memory.size()) {
  budget_.allow_for(bytes().size());
}

ModelFile::~ModelFile() {
  if (snapshot_) snapshot_->evict(bytes());
}

Tensor ModelFile::tensor(std::string_view message, bool is_sparse) {
  Tensor& known = tensors_[message.data()];
  if (known.defined()) return known;
  known = is_sparse ? decode_sparse_tensor(
                          message, [&](auto part) { return decode(parse_tensor(part), part); })
                    : decode(parse_tensor(message), message);
  return known;
}

Tensor ModelFile::packed_tensor(std::string_view message) {
  Tensor& known = tensors_[message.data()];
  if (!known.defined()) known = decode(parse_tensor(message).as_bytes(), message);
  return known;
}

void ModelFile::supply(std::string_view message, std::span<const std::byte> values) {
  const TensorProto proto = parse_tensor(message);
  const TensorInfo info = (proto.is_packed() ? proto.as_bytes() : proto).info();
  budget_.allow_for(values.size());
  bytes_read_ += values.size();
  const bool is_large =
      bytes_read_ > kMostBytesInMemory &&
      values.size() >= std::max(kLeastSnapshot, bytes_read_ / kMostSnapshotsOfAFile);
  const auto snapshot =
      is_large && values.size() == byte_size(info) ? FileSnapshot::of(values) : nullptr;
  tensors_[message.data()] = snapshot
                                 ? weight_over(buffer_within(snapshot, snapshot->bytes(), 1), info)
                                 : Tensor::from_bytes(values, info);
}

Tensor ModelFile::decode(const TensorProto& proto, std::string_view message) {
  const TensorInfo info = proto.info();
  if (proto.is_packed()) return unpacked_elements(decode(proto.as_bytes(), message), info);
  if (proto.is_external) {
    return in_context([&] { return "external data " + quote(proto.external.location); },
                      [&] { return decode_external(proto); });
  }
  if (!snapshot_ || message.size() < kLeastMappedTensor) return proto.copy_of_values();
  if (proto.raw && info.type != DataType::String && proto.raw->size() == byte_size(info))
    return weight_over(buffer_within(snapshot_, *proto.raw, size_of(real_type_of(info.type))),
                       info);
  snapshot_->evict(message);
  return proto.copy_of_values();
}

Tensor ModelFile::decode_external(const TensorProto& proto) {
  if (path_.empty())
    fail(ErrorCode::InvalidFile, "a model in memory has no folder; load it by its path");
  const std::filesystem::path path = find_external_file(path_, proto.external.location);
  const InputFile file(path);
  const auto [first, is_new] = external_files_.try_emplace(path, file.version());
  if (is_new) budget_.allow_for(file.size());
  file.expect_version(first->second);
  const TensorInfo info = proto.info();
  const std::size_t offset = external_offset(file, proto.external, info);
  BufferPtr& buffer = external_data_[{path, offset, byte_size(info)}];
  if (!buffer) buffer = copy_of(file, offset, byte_size(info));
  return weight_over(buffer, info);
}

BufferPtr ModelFile::copy_of(const InputFile& file, std::size_t offset, std::size_t bytes) {
  if (const auto snapshot = snapshot_if_large(file, offset, bytes))
    return buffer_within(snapshot, snapshot->bytes(), 1);
  BufferPtr buffer = allocate_host(bytes);
  file.read(offset, {buffer->host_data(), bytes});
  return buffer;
}

// Null if the bytes are to be read into memory.
std::shared_ptr<FileSnapshot> ModelFile::snapshot_if_large(const InputFile& file,
                                                           std::size_t offset, std::size_t bytes) {
  bytes_read_ += bytes;
  if (std::max(bytes_read_, file.size()) <= kMostBytesInMemory ||
      bytes < std::max(kLeastSnapshot, file.size() / kMostSnapshotsOfAFile))
    return nullptr;
  ConstantBudget::charge(bytes);  // A small model may name one large file many times.
  return FileSnapshot::of(file, offset, bytes);
}

}  // namespace tercet::onnx
