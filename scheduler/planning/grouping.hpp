// Deciding which values need not reach memory, because one kernel can do all that reads them.
#pragma once

#include <cstdint>
#include <vector>

#include "scheduler/planning/program.hpp"

namespace tercet {

enum class Fate : std::uint8_t {
  Dead,      ///< No output needs it.
  Stored,    ///< It lies in a buffer.
  Deferred,  ///< An elementwise result or a view that its readers' kernel may compute on the way.
};

/// The fate of each of the program's entries.
std::vector<Fate> decide_fates(const Program& program);

bool is_reduction(const Operator& op);

}  // namespace tercet
