// Computing a repeated operator once.
#pragma once

#include "scheduler/planning/fusion_rules.hpp"
#include "scheduler/planning/program.hpp"

namespace tercet {

/// Makes the readers of a call read the first equal call on the same operands instead. Constants of
/// one element are the same if their bits are. Entries keep their numbers.
void merge_repeats(Program& program, const Pins& pins);

}  // namespace tercet
