// Which buffers hold results of indices that may have been out of range.
//
// A kernel reports a bad index in a small status buffer. The host does not wait for it, but notes
// the check against the kernel's output, and passes it on to whatever is computed from that. A read
// then looks at just the checks that it depends on, so unrelated work never gets the error.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/tensor/bad_index.hpp"
#include "shaders/driver/gpu_driver.hpp"

namespace tercet::shaders {

/// A kernel reports by writing the ticket to the buffer, as places.shader does. Each use of a
/// buffer has a higher ticket, so it never has to be cleared, which would mean waiting for the GPU.
struct StatusBuffer {
  BufferPtr buffer;
  std::uint32_t ticket = 0;
};

/// Calls must not overlap, with each other or with the driver's.
class IndexChecks {
 public:
  IndexChecks(GpuDriver& driver, DeviceCounters& counters) : driver_(driver), counters_(counters) {}

  /// Makes the output of a kernel depend on the checks of its inputs.
  void pass_on(const Bindings& bindings);
  /// Where a kernel that writes `output` reports.
  const StatusBuffer& status_for(const BufferPtr& output);
  /// Waits for the checks that `buffer` depends on, and throws if one has failed.
  void expect_sound(const Buffer& buffer);
  void forget(const Buffer& buffer, bool only_if_raised);

  // The application reads its own buffers behind our back, even after their tensors are gone. So
  // the checks that reach one are also kept apart, until expect_callers_sound().
  void note_as_callers(const BufferPtr& buffer);
  void note_written(const Buffer& buffer);
  /// Waits for those checks, and throws if one has failed that has not been raised yet.
  void expect_callers_sound();

 private:
  struct Check {
    bool is_sound() const { return is_finished && !failure; }

    StatusBuffer status;
    bool is_finished = false;
    std::optional<BadIndex> failure{};
    bool was_raised = false;
  };
  using Checks = std::vector<std::shared_ptr<Check>>;  // The oldest comes first.

  struct Dependent {
    std::weak_ptr<Buffer> buffer;
    Checks checks;
    bool is_callers = false;
  };

  Checks* find(const Buffer& buffer);
  Checks& checks_of(const BufferPtr& buffer);
  std::shared_ptr<Check> new_check();
  StatusBuffer new_status();
  void finish(Check& check);
  void raise(Check& failed) const;
  void add(const Checks& from, Checks& to);
  void shorten(Checks& checks, std::size_t most);

  GpuDriver& driver_;
  DeviceCounters& counters_;
  Checks pool_;  // All that were made. One that has no other holder is free.
  Checks in_callers_buffers_;
  std::unordered_map<const Buffer*, Dependent> dependents_;
  std::size_t next_sweep_ = 0;  // The number of dependents at which released ones are dropped.
};

}  // namespace tercet::shaders
