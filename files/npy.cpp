#include "files/npy.hpp"

#include <algorithm>
#include <optional>

#include "core/fail.hpp"
#include "core/types.hpp"
#include "core/view.hpp"
#include "files/npy_header.hpp"
#include "tercet/functions.hpp"

namespace tercet {
namespace {

// NumPy's kind and size, such as "f4", if it has the type.
std::optional<std::string> type_code(DataType type) {
  if (type == DataType::BFloat16) return std::nullopt;
  const char kind = kFloats.contains(type)             ? 'f'
                    : kSignedIntegers.contains(type)   ? 'i'
                    : kUnsignedIntegers.contains(type) ? 'u'
                                                       : 'b';
  return fmt::format("{}{}", kind, size_of(type));
}

DataType type_of(std::string_view descr) {
  const std::string_view code =
      descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  if (code.starts_with('O')) {
    fail(ErrorCode::Unsupported,
         "this is a pickled array of Python objects, which is never loaded");
  }
  for (const DataType type : kAllTypes.members()) {
    if (type_code(type) == code) return type;
  }
  fail(ErrorCode::Unsupported, "NumPy type {} is not supported", quote(descr));
}

void swap_bytes(std::span<std::byte> bytes, std::size_t width) {
  for (auto unit = bytes.begin(); unit != bytes.end(); unit += width)
    std::reverse(unit, unit + width);
}

}  // namespace

Tensor decode_npy(std::string_view file) {
  const NpyHeader header = take_npy_header(file);
  TensorInfo info{type_of(header.descr), header.shape};
  check_info(info);
  if (file.size() != byte_size(info)) {
    fail(ErrorCode::InvalidFile, "the file {}: it has {} bytes of data, but {} takes {}",
         file.size() < byte_size(info) ? "is truncated" : "holds more than one array", file.size(),
         info, byte_size(info));
  }
  if (header.fortran_order) std::reverse(info.shape.begin(), info.shape.end());
  const Tensor stored = Tensor::from_bytes(std::as_bytes(std::span(file)), info);
  if (header.descr.starts_with('>')) swap_bytes(stored.bytes(), size_of(info.type));
  return header.fortran_order ? contiguous(transpose(stored)) : stored;
}

std::string npy_prefix(const TensorInfo& info) {
  const std::optional<std::string> code = type_code(info.type);
  if (!code) fail(ErrorCode::Unsupported, "NumPy has no {} type; write a .pb file", info.type);
  return format_npy_header({(size_of(info.type) == 1 ? "|" : "<") + *code, false, info.shape});
}

}  // namespace tercet
