#include "tercet/files.hpp"

#include <strings.h>

#include "core/base/fail.hpp"
#include "core/base/whole_file.hpp"
#include "core/tensor/container.hpp"
#include "files/npy.hpp"
#include "files/tensor_files.hpp"
#include "onnx/importer.hpp"
#include "onnx/value_proto.hpp"
#include "onnx/wire/other_formats.hpp"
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

NamedTensor load_named_tensor(const std::filesystem::path& path, const ValueInfo& declared) {
  return with_file(path, [&] {
    const bool is_numpys = is_npy(path);
    const std::string bytes = read_file(path);
    if (is_numpys && bytes.starts_with("PK"))
      fail(ErrorCode::InvalidFile, "this is an .npz archive; save one array with numpy.save");
    return onnx::naming_other_formats(bytes, is_numpys ? "a NumPy array" : "an ONNX tensor", [&] {
      return is_numpys ? NamedTensor{"", decode_npy(bytes)} : onnx::decode_value(bytes, declared);
    });
  });
}

Tensor load_tensor(const std::filesystem::path& path) { return load_named_tensor(path).tensor; }

FileDraft draft_tensor(const Tensor& tensor, const std::filesystem::path& path, bool is_optional) {
  const Tensor host = with_tensors(tensor.to(Device()), contiguous);
  return with_file(path, [&] {
    if (is_npy(path) && is_container(host))
      reject("NumPy's format cannot hold {}; use .pb", kind_of(host));
    return is_npy(path) ? draft_npy(host, path)
                        : FileDraft(path, {onnx::encode_value(host, is_optional)});
  });
}

void save_tensor(const Tensor& tensor, const std::filesystem::path& path) {
  FileDraft draft = draft_tensor(tensor, path);
  with_file(path, [&] { draft.commit(); });
}

}  // namespace tercet
