// Ways to make a case's values, for any type. They use only integer and correctly rounded
// arithmetic, and draw one random number per expression, so that all machines agree.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "conformance/case.hpp"

namespace tercet::conformance {

/// Any bit pattern: NaNs with payloads, subnormals, and bools whose byte is neither 0 nor 1.
/// Half of the bools are false. Strings are of any bytes, and often too long to be held in place.
Fill any_bits();
/// Half zeros, half any other byte.
Fill conditions();
/// Both signs, and all sizes alike: floats from 2^-12 to 2^7, integers of any length.
Fill any_magnitude();
/// Floats evenly spread over [low, high); any bits for other types.
Fill between(double low, double high);
/// Element i has the bits of i.
Fill counting();

/// `values` over and over, each `repeats` times in a row.
Fill cycle(std::vector<Bits> values, std::int64_t repeats = 1);
Fill cycle_texts(std::vector<std::string> texts, std::int64_t repeats = 1);
Fill one_of(std::vector<Bits> values);

/// `background`, with `values` in turn at every multiple of `spacing`.
Fill sprinkled(Fill background, std::vector<Bits> values, std::int64_t spacing);
/// `background`, with `value` at these row-major indices.
Fill planted(Fill background, Bits value, std::vector<std::int64_t> indices);

/// Calls `make` for each element.
Fill each(std::function<Bits(DataType, Random&)> make);

std::vector<Bits> bits_of(DataType type, const std::vector<double>& values);

}  // namespace tercet::conformance
