#include "onnx/wire/other_formats.hpp"

#include <array>
#include <cstring>
#include <string>

#include "core/base/fail.hpp"

namespace tercet::onnx {
namespace {

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view format;
  std::string_view remedy;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "version https://git-lfs", "a Git LFS pointer", "fetch the real file with git lfs pull"},
    {4, "TFL3", "a TFLite model", "convert it to ONNX"},
    {4, "ORTM", "a model in ONNX Runtime's ORT format", "use the .onnx file that it was made from"},
    {0, "\x1f\x8b", "a gzip archive", "unpack it first"},
    {0, "PK\x03\x04", "a zip archive",
     "unpack it or, if PyTorch or Keras saved it, export to ONNX"},
    {0, "GGUF", "a GGUF model", "use the model's ONNX export"},
    {0, "\x89HDF", "an HDF5 file", "export the model to ONNX"},
    {8, "{\"", "a safetensors file", "export the model to ONNX"},
});

// Comments may come first.
bool is_html(std::string_view bytes) {
  const std::string start(bytes.substr(0, 1024));
  return strcasestr(start.c_str(), "<!doctype html") != nullptr ||
         strcasestr(start.c_str(), "<html") != nullptr;
}

}  // namespace

void refuse_other_formats(std::string_view bytes, std::string_view wanted) {
  const auto refuse = [&](std::string_view format, std::string_view remedy) {
    fail(ErrorCode::InvalidFile, "the file is {}, not {}; {}", format, wanted, remedy);
  };
  if (is_html(bytes)) refuse("an HTML page", "download the raw file, not the page that shows it");
  for (const auto& [offset, start, format, remedy] : kSignatures) {
    if (bytes.size() > offset && bytes.substr(offset).starts_with(start)) refuse(format, remedy);
  }
}

}  // namespace tercet::onnx
