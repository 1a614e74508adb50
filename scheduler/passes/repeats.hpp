// Computing a repeated operator once.
#pragma once

#include "core/ir/program.hpp"
#include "scheduler/fusion/fusion_rules.hpp"

namespace tercet {

/// Makes the readers of a call read the first equal call on the same operands instead. Constants of
/// one element are the same if their bits are. Values keep their numbers.
void merge_repeats(Program& program, const Pins& pins);

}  // namespace tercet
