// Deciding which values need not reach memory, because one kernel can do all that reads them.
#pragma once

#include <cstdint>
#include <vector>

#include "core/ir/program.hpp"

namespace tercet {

enum class Materialization : std::uint8_t {
  Dead,      ///< No output needs it.
  Stored,    ///< It lies in a buffer.
  Deferred,  ///< An elementwise result or a view that its readers' kernel may compute on the way.
};

/// The materialization of each of the program's values.
std::vector<Materialization> decide_materialization(const Program& program);

bool is_reduction(const Operator& op);

}  // namespace tercet
