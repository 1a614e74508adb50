#include "shaders/indexing/index_checks.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "core/base/fail.hpp"

namespace tercet::shaders {
namespace {

// Work that is never read must not gather checks without end. Beyond this many, the oldest are
// looked at, whose kernels have most likely finished.
constexpr std::size_t kMostOpenChecks = 16;

constexpr int kPoolAndOneBuffer = 2;  // Holders of a check.

/// The contents of a status buffer.
struct Report {
  std::uint32_t ticket = 0;
  std::uint32_t extent = 0;
  std::int64_t index = 0;
};
static_assert(sizeof(Report) == kGpuBufferPadding);

}  // namespace

IndexChecks::Checks* IndexChecks::find(const Buffer& buffer) {
  const auto found = dependents_.find(&buffer);
  // A new buffer may have the address of one that was released.
  const bool is_known = found != dependents_.end() && !found->second.buffer.expired();
  return is_known ? &found->second.checks : nullptr;
}

IndexChecks::Checks& IndexChecks::checks_of(const BufferPtr& buffer) {
  if (Checks* known = find(*buffer)) return *known;
  if (dependents_.size() >= next_sweep_) {
    std::erase_if(dependents_, [](const auto& entry) { return entry.second.buffer.expired(); });
    next_sweep_ = 2 * dependents_.size();
  }
  return (dependents_[buffer.get()] = {buffer, {}}).checks;
}

void IndexChecks::pass_on(const Bindings& bindings) {
  if (dependents_.empty()) return;
  const BufferPtr& output = whole_of(bindings.output);
  for (const BufferPtr& input : bindings.inputs) {
    Checks* inherited = input && whole_of(input) != output ? find(*whole_of(input)) : nullptr;
    if (inherited == nullptr) continue;
    shorten(*inherited, kMostOpenChecks);
    if (!inherited->empty()) add(*inherited, checks_of(output));
  }
}

void IndexChecks::add(const Checks& from, Checks& to) {
  for (const std::shared_ptr<Check>& check : from) {
    if (std::ranges::find(to, check) == to.end()) to.push_back(check);
  }
  shorten(to, kMostOpenChecks);
}

const StatusBuffer& IndexChecks::status_for(const BufferPtr& output) {
  Checks& checks = checks_of(output);
  // One that nothing else depends on can serve again, as it does for all the kernels of an arena.
  const auto own = std::ranges::find_if(checks, [](const auto& check) {
    return check.use_count() == kPoolAndOneBuffer && !check->is_finished;
  });
  if (own != checks.end()) return (*own)->status;
  shorten(checks, kMostOpenChecks - 1);
  return checks.emplace_back(new_check())->status;
}

void IndexChecks::expect_sound(const Buffer& buffer) {
  Checks* checks = find(buffer);
  if (checks == nullptr) return;
  shorten(*checks, 0);
  if (!checks->empty()) raise(*checks->front());
}

void IndexChecks::note_as_callers(const BufferPtr& buffer) {
  checks_of(buffer);
  dependents_.at(buffer.get()).is_callers = true;
}

void IndexChecks::note_written(const Buffer& buffer) {
  const Checks* checks = find(buffer);
  if (checks == nullptr || !dependents_.at(&buffer).is_callers) return;
  // One that was raised must not hide a later one.
  Checks unraised = *checks;
  for (Checks* list : {&unraised, &in_callers_buffers_})
    std::erase_if(*list, [](const auto& check) { return check->was_raised; });
  add(unraised, in_callers_buffers_);
}

void IndexChecks::expect_callers_sound() {
  Checks checks = std::exchange(in_callers_buffers_, {});
  std::erase_if(checks, [](const auto& check) { return check->was_raised; });
  shorten(checks, 0);
  if (!checks.empty()) raise(*checks.front());
}

void IndexChecks::raise(Check& failed) const {
  failed.was_raised = true;
  in_context([&] { return "a gather or scatter on " + driver_.info().name; },
             [&] { failed.failure.value().raise(); });
}

void IndexChecks::forget(const Buffer& buffer, bool only_if_raised) {
  if (Checks* checks = find(buffer))
    std::erase_if(*checks, [&](const auto& check) { return !only_if_raised || check->was_raised; });
}

// Finishes all but the last `most`, and drops the sound. After a failure the rest do not matter.
void IndexChecks::shorten(Checks& checks, std::size_t most) {
  std::erase_if(checks, [](const auto& check) { return check->is_sound(); });
  while (checks.size() > most) {
    finish(*checks.front());
    if (checks.front()->failure) return checks.resize(1);
    checks.erase(checks.begin());
  }
}

void IndexChecks::finish(Check& check) {
  if (check.is_finished) return;
  Report report;
  driver_.read(check.status.buffer, 0, std::as_writable_bytes(std::span(&report, 1)));
  check.is_finished = true;
  if (report.ticket == check.status.ticket) check.failure = {report.index, report.extent};
}

StatusBuffer IndexChecks::new_status() {
  const Report nothing;
  StatusBuffer status{driver_.allocate(sizeof nothing)};
  ++counters_.allocations;
  driver_.write(std::as_bytes(std::span(&nothing, 1)), status.buffer, 0);
  return status;
}

std::shared_ptr<IndexChecks::Check> IndexChecks::new_check() {
  auto idle = std::ranges::find_if(pool_, [](const auto& check) { return check.use_count() == 1; });
  if (idle == pool_.end()) idle = pool_.insert(idle, std::make_shared<Check>(Check{new_status()}));
  Check& check = **idle;
  if (check.status.ticket == std::numeric_limits<std::uint32_t>::max()) check.status = new_status();
  check = {{check.status.buffer, check.status.ticket + 1}};
  return *idle;
}

}  // namespace tercet::shaders
