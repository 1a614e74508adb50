#include "core/fallback_log.hpp"

#include <algorithm>

namespace tercet {

void FallbackLog::note(std::string_view op, std::string_view reason) {
  const std::scoped_lock lock(mutex_);
  auto entry = std::find_if(entries_.begin(), entries_.end(),
                            [&](const Fallback& each) { return each.op == op; });
  if (entry == entries_.end()) entry = entries_.insert(entry, {std::string(op)});
  entry->reason = reason;
  ++entry->calls;
}

std::vector<Fallback> FallbackLog::entries() const {
  const std::scoped_lock lock(mutex_);
  return entries_;
}

}  // namespace tercet
