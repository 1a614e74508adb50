// The parts of which the ONNX reader makes a SequenceMap. Its own definition gives the length.
#pragma once

#include "core/ir/composite.hpp"

namespace tercet::composites {

/// From a sequence and a position to that item, or from a tensor to itself.
const Definition& mapped_item();
/// A sequence of nothing, which takes the type of its first item.
const Definition& untyped_sequence();

}  // namespace tercet::composites
