#include "tercet/files.hpp"

#include <strings.h>

#include "core/fail.hpp"
#include "core/whole_file.hpp"
#include "files/npy.hpp"
#include "onnx/importer.hpp"
#include "onnx/tensor_proto.hpp"
#include "tercet/functions.hpp"

namespace tercet {
namespace {

template <class Action>
auto with_file(const std::filesystem::path& path, const Action& action) {
  return in_context([&] { return escape(path.string()); }, action);
}

bool is_npy(const std::filesystem::path& path) {
  if (strcasecmp(path.extension().c_str(), ".npy") == 0) return true;
  if (strcasecmp(path.extension().c_str(), ".pb") == 0) return false;
  reject("a tensor file's name must end in .npy or .pb");
}

}  // namespace

Graph load_onnx(const std::filesystem::path& path) {
  return with_file(path, [&] { return onnx::import_model(onnx::ModelFile(path)); });
}

Graph load_onnx_bytes(std::span<const std::byte> model) {
  return onnx::import_model(onnx::ModelFile(model));
}

Tensor load_tensor(const std::filesystem::path& path) {
  return with_file(path, [&] {
    return is_npy(path) ? decode_npy(read_file(path)) : onnx::decode_tensor(read_file(path)).tensor;
  });
}

void save_tensor(const Tensor& tensor, const std::filesystem::path& path) {
  const Tensor host = contiguous(tensor.to(Device()));
  with_file(path, [&] {
    if (is_npy(path)) return write_npy(host, path);
    replace_file(path, {onnx::encode_tensor(host)});
  });
}

}  // namespace tercet
