#include "core/trace/recording.hpp"

namespace tercet::trace {
namespace {

// A container's node, and the allocator's own header.
constexpr std::size_t kNodeBytes = 64;

std::size_t bytes_of(const Label& label) {
  std::size_t bytes = 2 * kNodeBytes + sizeof label + label.name.capacity() +
                      label.device.capacity() + label.reason.capacity() + label.shapes.capacity() +
                      label.steps.capacity();
  for (const std::string& node : label.nodes) bytes += sizeof(std::string) + node.capacity();
  return bytes;
}

}  // namespace

template <class Store>
void Recording::add_if_room(std::size_t bytes, const Store& store) noexcept {
  if (dropped_ > 0 || bytes > room_) {
    ++dropped_;
    return;
  }
  room_ -= bytes;
  try {
    store();
  } catch (const std::bad_alloc&) {
    ++dropped_;
  }
}

void Recording::add(Slice slice, const LabelPtr& label, const Track& track,
                    const Track* submitter) noexcept {
  if (slice.called < start_) return;
  slice.label = label.get();
  slice.track = track.id;
  if (submitter != nullptr) slice.submitter = submitter->id;

  const std::array used{&track, submitter != nullptr ? submitter : &track};
  std::size_t bytes = sizeof(Event) + (labels_.contains(label) ? 0 : bytes_of(*label));
  for (const Track* each : used) {
    if (!tracks_.contains(each->id)) bytes += kNodeBytes + sizeof(Track);
  }
  add_if_room(bytes, [&] {
    labels_.insert(label);
    for (const Track* each : used) tracks_.try_emplace(each->id, *each);
    events_.emplace_back(slice);
  });
}

void Recording::add(const MemorySample& sample) noexcept {
  add_if_room(sizeof(Event), [&] { events_.emplace_back(sample); });
}

}  // namespace tercet::trace
