#include "core/base/json_text.hpp"

#include "core/base/fail.hpp"

namespace tercet {

void check_json_text(std::string_view text) {
  constexpr int kMaxDepth = 16;
  // The parser takes a zero byte for the end.
  if (text.find('\0') != std::string_view::npos)
    fail(ErrorCode::InvalidFile, "it has zero bytes, as UTF-16 does; save it as UTF-8");
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      i += c == '\\' ? 1 : 0;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > kMaxDepth) {
      fail(ErrorCode::InvalidFile, "it is nested deeper than the limit, {}", kMaxDepth);
    }
  }
}

}  // namespace tercet
