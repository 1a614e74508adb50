// Which CPU cores to use. An even split over big and little cores is slower than the big ones
// alone.
#pragma once

#include <span>
#include <vector>

namespace tercet {

struct Core {
  int id = 0;
  int capacity = 0;  ///< Linux's measure of its speed; 0 if unknown.
};

/// The ids of all but the slowest class of `cores`, or of all if they are about equally fast.
std::vector<int> pick_big_cores(std::span<const Core> cores);

struct Cores {
  std::vector<int> big;  ///< Never empty.
  bool has_little = false;
};

/// Of the cores that this process was allowed at the first call.
const Cores& usable_cores();

}  // namespace tercet
