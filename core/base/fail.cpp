#include "core/base/fail.hpp"

#include <fmt/format.h>

namespace tercet {

std::string quote(std::string_view text) { return fmt::format("{:?}", text); }

std::string escape(std::string_view text) {
  const std::string quoted = quote(text);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace tercet
