// The events of one trace, in bounded memory.
#pragma once

#include <deque>
#include <iosfwd>
#include <map>
#include <unordered_set>
#include <variant>

#include "core/trace/recorder.hpp"

namespace tercet::trace {

struct Slice {
  Category category = Category::Kernel;
  int track = 0;
  const Label* label = nullptr;
  Nanoseconds begin = 0;
  Nanoseconds end = 0;
  double share = 1;
  int submitter = 0;  ///< The track that queued it, or 0 if it ran where it was called.
  Nanoseconds called = begin;
};

struct MemorySample {
  Nanoseconds time = 0;
  std::int64_t host_bytes = 0;
  std::int64_t gpu_bytes = 0;
};

using Event = std::variant<Slice, MemorySample>;

/// Once an event has not fitted, all later ones are dropped too, so that there are no gaps.
class Recording {
 public:
  Recording() = default;
  Recording(Nanoseconds start, std::size_t max_bytes) : start_(start), room_(max_bytes) {}

  /// Fills in the slice's label and tracks. One that was called before the start is ignored.
  void add(Slice slice, const LabelPtr& label, const Track& track, const Track* submitter) noexcept;
  void add(const MemorySample& sample) noexcept;

  Nanoseconds start() const { return start_; }
  const std::deque<Event>& events() const { return events_; }
  const std::map<int, Track>& tracks() const { return tracks_; }
  std::int64_t dropped() const { return dropped_; }

 private:
  template <class Store>
  void add_if_room(std::size_t bytes, const Store& store) noexcept;

  Nanoseconds start_ = 0;
  std::size_t room_ = 0;
  std::int64_t dropped_ = 0;
  std::deque<Event> events_;
  std::unordered_set<LabelPtr> labels_;  // Keeps alive those that the slices point to.
  std::map<int, Track> tracks_;
};

/// As Chrome trace-event JSON.
void write_json(const Recording& recording, std::ostream& stream);

}  // namespace tercet::trace
