// Asserting on the library's errors.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "tercet/error.hpp"

namespace tercet::testing {

/// Matches a callable that throws an Error with `code` and with `text` in its message.
inline auto Fails(ErrorCode code, const std::string& text) {
  return ::testing::Throws<Error>(
      ::testing::AllOf(::testing::Property(&Error::code, code),
                       ::testing::Property(&Error::what, ::testing::HasSubstr(text))));
}

inline auto Rejects(const std::string& text) { return Fails(ErrorCode::InvalidArgument, text); }

}  // namespace tercet::testing
