// The normal form of the operators that work on whole rows: normalisation, scans and top-k.
#pragma once

#include <bitset>
#include <span>

#include "core/tensor/view.hpp"

namespace tercet::operators {

/// Moves the axes `along` of every view last, and coalesces the others, on which the views agree in
/// extent. Returns how many of those are left.
int arrange_as_rows(std::span<View> views, std::bitset<kMaxRank> along);

}  // namespace tercet::operators
