// Checking cases on one device, in this process.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "conformance/case.hpp"
#include "conformance/suite/report.hpp"

namespace tercet::conformance {

/// How many calls `device` has handed to the CPU so far.
std::int64_t fallback_calls(const Device& device);

/// A result that names the case, and has passed so far.
CaseResult result_for(const Case& checked);

/// Against the reference and, for a GPU, against the CPU. Each of the `repeats` runs must give the
/// same bits. Throws what the library does.
CaseResult check_case(const Case& checked, const Device& device, int repeats);

/// Whether the GPU had to compile or load a program for it, which it now has.
bool needs_new_program(const Case& candidate, const Device& device);

/// Chooses the cases of the quick level, when asked about each in turn.
class QuickSample {
 public:
  QuickSample(Device device, std::uint64_t seed) : device_(std::move(device)), seed_(seed) {}

  /// The first of each operator, type and layout, each that needs a GPU program which no case has
  /// run yet, those in a session, those at limits but the largest, and one in eight of the rest.
  bool takes(const Case& candidate);

 private:
  Device device_;
  std::uint64_t seed_;
  std::set<std::string> seen_;
};

}  // namespace tercet::conformance
