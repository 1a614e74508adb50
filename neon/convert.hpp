// Conversions between element types, on contiguous arrays.
#pragma once

#include <cstddef>

#include "tercet/data_type.hpp"

namespace tercet::neon {

/// Any count; touches nothing past it. `to` may equal `from` if the types have the same size.
using ConvertFunction = void (*)(const void* from, void* to, std::size_t count);

/// The Cast operator for this machine, between types of fixed size. Between equal types it copies,
/// and writes a bool as 0 or 1.
ConvertFunction convert_function(DataType from, DataType to);

}  // namespace tercet::neon
