// Which CPU cores to use. An even split over big and little cores is slower than the big ones
// alone.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace tercet {

struct Core {
  int id = 0;
  int capacity = 0;  ///< Linux's measure of its speed; 0 if unknown.
};

/// The ids of all but the slowest class of `cores`, or of all if they are about equally fast.
std::vector<int> pick_big_cores(std::span<const Core> cores);

struct Cores {
  std::vector<int> all;
  std::vector<int> big;  ///< Never empty.
  /// One for each big core, but no more than a cgroup's CPU quota keeps busy. More would use the
  /// quota up early, and then all stand still until the next period.
  int default_threads = 1;
  /// Tells these cores from any of another speed: their numbers, models and top clocks.
  std::string identity{};
};

/// What the /sys and /proc below `root` say of the cores `allowed`, which is not empty.
Cores describe_cores(std::vector<int> allowed, const std::filesystem::path& root);

/// Of the cores that the process had when the library was loaded.
const Cores& usable_cores();

}  // namespace tercet
