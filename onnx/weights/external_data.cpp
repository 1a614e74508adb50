#include "onnx/weights/external_data.hpp"

#include <algorithm>
#include <charconv>

#include "core/base/fail.hpp"
#include "core/tensor/view.hpp"
#include "onnx/wire/other_formats.hpp"

namespace tercet::onnx {
namespace {

namespace fs = std::filesystem;

fs::path real_path(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  if (error) fail(ErrorCode::InvalidFile, "cannot read it: {}", error.message());
  return real;
}

bool lies_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

std::size_t parse_byte_count(std::string_view text, std::string_view name, std::size_t fallback) {
  if (text.empty()) return fallback;
  std::size_t count = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  if (error != std::errc() || stop != end) {
    fail(ErrorCode::InvalidFile, "the {} is {}; it must be a number of bytes", name, quote(text));
  }
  return count;
}

}  // namespace

fs::path find_external_file(const fs::path& model, std::string_view location) {
  const fs::path relative(location);
  if (location.empty() || location.find('\0') != std::string_view::npos || relative.is_absolute() ||
      std::find(relative.begin(), relative.end(), "..") != relative.end()) {
    fail(ErrorCode::InvalidFile,
         "the location must be a relative path within the model's folder, without \"..\"");
  }
  const fs::path folder = real_path(model.has_parent_path() ? model.parent_path() : ".");
  fs::path file = real_path(folder / relative);
  if (!lies_within(file, folder) && file.parent_path() != real_path(model).parent_path()) {
    fail(ErrorCode::InvalidFile, "a link leads out of the model's folder");
  }
  return file;
}

std::size_t external_offset(const InputFile& file, const ExternalData& data,
                            const TensorInfo& info) {
  if (info.type == DataType::String) fail(ErrorCode::InvalidFile, "strings cannot be external");
  const std::size_t offset = parse_byte_count(data.offset, "offset", 0);
  const std::size_t length = parse_byte_count(data.length, "length", byte_size(info));
  if (length != byte_size(info)) {
    fail(ErrorCode::InvalidFile, "the length is {} bytes, but {} takes {}", length, info,
         byte_size(info));
  }
  if (offset > file.size() || length > file.size() - offset) {
    constexpr std::size_t kTellingBytes = 64;
    std::string start(std::min(file.size(), kTellingBytes), '\0');
    file.read(0, std::as_writable_bytes(std::span(start)));
    refuse_other_formats(start, "the model's weights");
    fail(ErrorCode::InvalidFile, "{} bytes at offset {} go beyond the file's end, at {}", length,
         offset, file.size());
  }
  return offset;
}

}  // namespace tercet::onnx
