// For a visitor that treats many alternatives alike, but must not take in a new one unseen.
#pragma once

#include <concepts>

namespace tercet {

template <class T, class... Listed>
concept OneOf = (std::same_as<T, Listed> || ...);

}  // namespace tercet
