// The environment variable TERCET_QUIRK chooses how a stand-in misbehaves.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

inline std::string_view quirk() {
  const char* const name = std::getenv("TERCET_QUIRK");
  return name != nullptr ? name : "";
}

inline bool has_quirk(std::string_view name) { return quirk() == name; }

/// Where a real driver would crash, or give wrong results.
inline void insist(bool holds, const char* complaint) {
  if (holds) return;
  std::fprintf(stderr, "stand-in: %s\n", complaint);
  std::_Exit(70);
}
