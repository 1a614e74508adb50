// The header of a NumPy ".npy" file, versions 1 to 3.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tercet/dims.hpp"

namespace tercet {

struct NpyHeader {
  std::string descr;  ///< Byte order, kind and size: "<f4".
  bool fortran_order = false;
  Dims shape{};
};

/// Parses the start of `file`, and leaves `file` as the data that follows.
NpyHeader take_npy_header(std::string_view& file);

/// All that comes before the data.
std::string format_npy_header(const NpyHeader& header);

}  // namespace tercet
