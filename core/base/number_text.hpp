// Numbers as text, for casts to string and for printing.
#pragma once

#include <string>

#include "tercet/data_type.hpp"

namespace tercet {

/// The shortest decimal that reads back as the same value, laid out as NumPy's str() does: "1.0",
/// "0.001", "1e-05", "1e+16", "nan", "-inf".
std::string float_text(double value);
std::string float_text(float value);
std::string float_text(Float16 value);
std::string float_text(BFloat16 value);

}  // namespace tercet
