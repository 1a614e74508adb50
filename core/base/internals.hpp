// Within the library, these need no qualification.
#pragma once

#include "tercet/detail/internals.hpp"

namespace tercet {

using detail::Backend;
using detail::GraphState;
using detail::Internal;
using detail::TensorState;

}  // namespace tercet
