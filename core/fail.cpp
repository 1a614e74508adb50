#include "core/fail.hpp"

#include <fmt/format.h>

namespace tercet {

std::string quote(std::string_view text) { return fmt::format("{:?}", text); }

}  // namespace tercet
