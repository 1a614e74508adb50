#include "files/npy_header.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>

#include "core/base/fail.hpp"

namespace tercet {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

std::string_view take(std::string_view& file, std::size_t count) {
  if (file.size() < count) fail(ErrorCode::InvalidFile, "the file is truncated in its header");
  const std::string_view taken = file.substr(0, count);
  file.remove_prefix(count);
  return taken;
}

// Reads the Python dictionary that NumPy writes: {'descr': '<f4', 'fortran_order': False, ...}.
class DictionaryParser {
 public:
  explicit DictionaryParser(std::string_view text) : rest_(text) {}

  NpyHeader parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Dims> shape;
    sequence("{", "}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) fail(ErrorCode::Unsupported, "structured arrays are not supported");
        descr = string();
      } else if (key == "fortran_order") {
        fortran_order = accept("True");
        if (!*fortran_order) expect("False");
      } else if (key == "shape") {
        shape.emplace();
        sequence("(", ")", [&] { shape->push_back(integer()); });
      } else {
        malformed();
      }
    });
    if (!descr || !fortran_order || !shape) malformed();
    return {std::string(*descr), *fortran_order, *shape};
  }

 private:
  [[noreturn]] static void malformed() {
    fail(ErrorCode::InvalidFile, "the .npy header is malformed");
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed();
  }

  template <class Item>
  void sequence(std::string_view open, std::string_view close, const Item& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const bool is_double_quoted = accept("\"");
    if (!is_double_quoted) expect("'");
    const std::size_t length = rest_.find(is_double_quoted ? '"' : '\'');
    if (length == std::string_view::npos) malformed();
    return take(rest_, length + 1).substr(0, length);
  }

  std::int64_t integer() {
    accept("");
    std::int64_t value = 0;
    const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) malformed();
    rest_.remove_prefix(stop - rest_.data());
    accept("L");  // Python 2 wrote its long integers so.
    return value;
  }

  std::string_view rest_;
};

}  // namespace

NpyHeader take_npy_header(std::string_view& file) {
  if (!kMagic.starts_with(file.substr(0, kMagic.size()))) {
    fail(ErrorCode::InvalidFile, "this is not a NumPy .npy file");
  }
  take(file, kMagic.size());
  const int version = static_cast<unsigned char>(take(file, 2)[0]);
  if (version < 1 || version > 3)
    fail(ErrorCode::Unsupported, ".npy version {} is not supported", version);
  const std::string_view length_bytes = take(file, version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  return DictionaryParser(take(file, length)).parse();
}

std::string format_npy_header(const NpyHeader& header) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kPreamble = kMagic.size() + 4;  // Then the version and the length.
  std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}", header.descr,
                  header.fortran_order ? "True" : "False", fmt::join(header.shape, ", "),
                  header.shape.size() == 1 ? "," : "");
  text.append(kAlignment - 1 - (kPreamble + text.size()) % kAlignment, ' ');
  text += '\n';
  const std::string preamble{1, 0, static_cast<char>(text.size()),
                             static_cast<char>(text.size() >> 8)};
  return std::string(kMagic) + preamble + text;
}

}  // namespace tercet
