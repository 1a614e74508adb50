// Maps that read or write strings. These are objects, which cannot pass through scratch memory, so
// such a map has at most one operator and works on each element where it lies.
#pragma once

#include "core/backend.hpp"

namespace tercet::neon {

bool has_strings(const Expression& expression);

/// Whether prepare_string_map() takes `expression`, which has strings.
Status supports_string_map(const Expression& expression);

/// One kernel, whose work items are output elements. It throws if it cannot read a number.
Routine prepare_string_map(std::string name, const Expression& expression, const KernelSpec& spec);

}  // namespace tercet::neon
