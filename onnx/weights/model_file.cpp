#include "onnx/weights/model_file.hpp"

#include <cstring>

#include "core/fail.hpp"
#include "core/types.hpp"
#include "core/view.hpp"
#include "onnx/weights/external_data.hpp"
#include "onnx/weights/sparse_tensor.hpp"

namespace tercet::onnx {
namespace {

// Anything smaller is copied, so that no shape, and no small model, depends on its file later.
constexpr std::size_t kLeastMappedTensor = std::size_t{8} << 10;
constexpr std::size_t kLeastMappedFile = std::size_t{1} << 20;

// Piece by piece, so that the file's pages and their copy are never all resident at once.
Tensor move_out(const MappedFile& file, std::string_view raw, const TensorInfo& info) {
  constexpr std::size_t kPiece = std::size_t{4} << 20;
  Tensor tensor = Tensor::empty(info);
  for (std::size_t done = 0; done < raw.size(); done += kPiece) {
    const std::string_view piece = raw.substr(done, kPiece);
    std::memcpy(&tensor.bytes()[done], piece.data(), piece.size());
    if (raw.size() >= kLeastMappedTensor) file.evict(piece);
  }
  return tensor;
}

Tensor tensor_within(const std::shared_ptr<MappedFile>& file, std::string_view raw,
                     const TensorInfo& info) {
  const bool is_aligned =
      reinterpret_cast<std::uintptr_t>(raw.data()) % size_of(real_type_of(info.type)) == 0;
  if (!is_aligned || raw.size() < kLeastMappedTensor || file->bytes().size() < kLeastMappedFile)
    return move_out(*file, raw, info);
  return Tensor::wrap(const_cast<char*>(raw.data()), info, {}, file);
}

}  // namespace

ModelFile::ModelFile(const std::filesystem::path& path)
    : path_(path), file_(std::make_shared<MappedFile>(path)) {
  budget_.allow_for(bytes().size());
}

ModelFile::~ModelFile() { file_->evict(bytes()); }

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
  if (message.size() >= kLeastMappedTensor) file_->evict(message);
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
  const auto [entry, is_new] = external_files_.try_emplace(find_external_file(path_, location));
  std::shared_ptr<MappedFile> file = entry->second.lock();
  if (!file) entry->second = file = std::make_shared<MappedFile>(entry->first);
  if (is_new) budget_.allow_for(file->bytes().size());
  return file;
}

}  // namespace tercet::onnx
