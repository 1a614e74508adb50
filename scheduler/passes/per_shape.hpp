// What a program derives from its extents alone, such as a causal mask or the embeddings of
// positions. The host computes that once for each plan, so a shape that comes again pays nothing
// for it.
#pragma once

#include "core/backend.hpp"
#include "core/ir/program.hpp"

namespace tercet {

/// Makes constants of what follows from extents that a later operation has pinned, as a product
/// with a weight pins its depth.
void settle_pinned_extents(Program& program, const BackendPtr& cpu);

/// Makes PerShape the values that kernels read and that depend on extents alone, and returns the
/// program that gives them. With `watches_overflow`, narrowing one to float16 stays a kernel's
/// work.
Program split_off_per_shape(Program& program, bool watches_overflow);

}  // namespace tercet
