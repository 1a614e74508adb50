// Timing contenders against each other.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace tercet::benchmarks {

inline double seconds_for(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// The median of what each trial returns, over rounds in which they take turns.
inline std::vector<double> median_seconds(const std::vector<std::function<double()>>& trials,
                                          int rounds) {
  std::vector<std::vector<double>> times(trials.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < trials.size(); ++i) times[i].push_back(trials[i]());
  }
  std::vector<double> medians(times.size());
  std::transform(times.begin(), times.end(), medians.begin(), median);
  return medians;
}

}  // namespace tercet::benchmarks
