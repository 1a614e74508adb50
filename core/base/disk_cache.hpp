// What is slow to make and worth keeping between processes, in the user's cache folder:
// $XDG_CACHE_HOME/tercet, or else ~/.cache/tercet. TERCET_CACHE=off switches it off.
//
// Any thread of any process may call these at any time. None throws: a cache that is damaged,
// missing or read-only costs time only.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tercet {

/// Beyond about this size, the entries that were used longest ago are removed.
inline constexpr std::uintmax_t kMaxCacheBytes = std::uintmax_t{256} << 20;

/// Exactly the bytes of one store_cached() with this very key, or nothing. A key may have any
/// length, and must hold everything that the bytes depend on.
std::optional<std::string> load_cached(std::string_view key) noexcept;

/// Replaces the entry in one step.
void store_cached(std::string_view key, std::string_view bytes) noexcept;

/// Whether store_cached() can keep anything. Ask before making bytes only to store them.
bool cache_is_writable() noexcept;

/// Removes the entries used longest ago, until the rest fit. store_cached() calls it now and then.
void trim_cache(std::uintmax_t max_bytes) noexcept;

}  // namespace tercet
