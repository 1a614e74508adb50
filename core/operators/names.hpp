// The names of the choices in operators' descriptors.
#pragma once

#include <string_view>

#include "core/operators/lowered_operators.hpp"

namespace tercet {

// These are the names of functions. A value out of range has its family's, for the error that says
// so.
std::string_view name_of(ActivationOp value);
std::string_view name_of(ReduceOp value);
std::string_view name_of(NormalizeOp value);
std::string_view name_of(PoolOp value);
std::string_view name_of(SegmentOp value);

std::string_view name_of(ScatterOp value);
std::string_view name_of(PadMode value);
std::string_view name_of(Interpolation value);
std::string_view name_of(ResizeCoordinates value);
std::string_view name_of(NearestRounding value);
std::string_view name_of(Cell value);

}  // namespace tercet
