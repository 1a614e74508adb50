#include "files/npy.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/base/fail.hpp"
#include "core/base/whole_file.hpp"
#include "core/tensor/types.hpp"
#include "core/tensor/view.hpp"
#include "files/npy_header.hpp"
#include "files/npy_strings.hpp"
#include "tercet/functions.hpp"

namespace tercet {
namespace {

// NumPy's kind and size, such as "f4", if it has this fixed-size type.
std::optional<std::string> type_code(DataType type) {
  if (type == DataType::BFloat16 || kNarrowTypes.contains(type)) return std::nullopt;
  const char kind = kFloats.contains(type)             ? 'f'
                    : kComplex.contains(type)          ? 'c'
                    : kSignedIntegers.contains(type)   ? 'i'
                    : kUnsignedIntegers.contains(type) ? 'u'
                                                       : 'b';
  return fmt::format("{}{}", kind, size_of(type));
}

struct StoredType {
  DataType type;
  std::size_t width;  // In the file.
  bool is_unicode = false;
};

StoredType stored_type(std::string_view descr) {
  const std::string_view code =
      descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  if (code.starts_with('O')) {
    fail(ErrorCode::Unsupported,
         "this is a pickled array of Python objects, which is never loaded; for strings, save "
         "array.astype('U')");
  }
  if (code.starts_with('U') || code.starts_with('S')) {
    std::uint32_t length = 0;
    const bool is_unicode = code[0] == 'U';
    if (std::from_chars(code.begin() + 1, code.end(), length).ptr == code.end() && length > 0) {
      return {DataType::String, length * (is_unicode ? sizeof(char32_t) : 1), is_unicode};
    }
  }
  for (const DataType type : kFixedSize.members()) {
    if (type_code(type) == code) return {type, size_of(type)};
  }
  fail(ErrorCode::Unsupported, "NumPy type {} is not supported", quote(descr));
}

void expect_size(std::size_t bytes, const TensorInfo& info, std::size_t width) {
  const auto count = static_cast<std::size_t>(info.shape.product());
  if (bytes / width == count && bytes % width == 0) return;
  fail(ErrorCode::InvalidFile, "the file {}: it has {} bytes of data for {}, at {} bytes each",
       bytes / width < count ? "is truncated" : "holds more than one array", bytes, info, width);
}

Tensor decode_data(std::string_view data, const TensorInfo& info, StoredType stored,
                   bool is_big_endian) {
  if (info.type == DataType::String) {
    Tensor strings = Tensor::empty(info);
    decode_npy_strings(data, {stored.width, stored.is_unicode, is_big_endian},
                       strings.data<std::string>());
    return strings;
  }
  Tensor numbers = Tensor::from_bytes(std::as_bytes(std::span(data)), info);
  const std::span<std::byte> bytes = numbers.bytes();
  const std::size_t width = size_of(real_type_of(info.type));
  for (auto part = bytes.begin(); is_big_endian && part != bytes.end(); part += width)
    std::reverse(part, part + width);
  return numbers;
}

}  // namespace

Tensor decode_npy(std::string_view file) {
  const NpyHeader header = take_npy_header(file);
  const StoredType stored = stored_type(header.descr);
  TensorInfo info{stored.type, header.shape};
  check_info(info);
  expect_size(file.size(), info, stored.width);
  if (header.fortran_order) std::reverse(info.shape.begin(), info.shape.end());
  const Tensor tensor = decode_data(file, info, stored, header.descr.starts_with('>'));
  return header.fortran_order ? contiguous(transpose(tensor)) : tensor;
}

FileDraft draft_npy(const Tensor& tensor, const std::filesystem::path& path) {
  const auto write = [&](const std::string& descr, std::span<const std::byte> data) {
    return FileDraft(path, {format_npy_header({descr, false, tensor.shape()}),
                            {reinterpret_cast<const char*>(data.data()), data.size()}});
  };
  if (tensor.type() == DataType::String) {
    const NpyStrings strings = encode_npy_strings(tensor.data<std::string>());
    return write(fmt::format("<U{}", strings.characters), std::as_bytes(std::span(strings.data)));
  }
  const std::optional<std::string> code = type_code(tensor.type());
  if (!code) fail(ErrorCode::Unsupported, "NumPy has no {} type; write a .pb file", tensor.type());
  return write((size_of(tensor.type()) == 1 ? "|" : "<") + *code, tensor.bytes());
}

}  // namespace tercet
