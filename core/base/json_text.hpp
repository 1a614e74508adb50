// What is checked of a user's JSON before it is parsed.
#pragma once

#include <string_view>

namespace tercet {

/// Throws ErrorCode::InvalidFile for text that the parser would misreport or recurse too deeply on.
void check_json_text(std::string_view text);

}  // namespace tercet
