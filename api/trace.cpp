#include "tercet/trace.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/base/fail.hpp"
#include "core/trace/control.hpp"

namespace tercet {

void start_trace(const TraceOptions& options) { trace::start(options.max_bytes); }
void stop_trace() { trace::stop(); }
bool is_tracing() { return trace::is_on(); }

void save_trace(const std::filesystem::path& path) {
  in_context([&] { return escape(path.string()); }, [&] { trace::save(trace::snapshot(), path); });
}

std::vector<KernelProfile> kernel_profile(std::chrono::steady_clock::time_point since) {
  const auto key_of = [](const trace::Label& label) {
    return std::tie(label.name, label.device, label.nodes, label.reason, label.shapes, label.steps);
  };
  const trace::Nanoseconds first = std::chrono::nanoseconds(since.time_since_epoch()).count();
  const trace::Recording recording = trace::snapshot();

  std::vector<KernelProfile> profiles;
  std::map<decltype(key_of({})), std::size_t> places;
  for (const trace::Event& event : recording.events()) {
    const auto* run = std::get_if<trace::Slice>(&event);
    if (run == nullptr || run->category != trace::Category::Kernel || run->called < first) continue;
    const trace::Label& label = *run->label;
    const auto [place, is_new] = places.try_emplace(key_of(label), profiles.size());
    if (is_new) {
      profiles.push_back(
          {label.name, label.device, label.nodes, label.reason, label.shapes, label.steps});
    }
    KernelProfile& profile = profiles[place->second];
    ++profile.runs;
    profile.seconds += static_cast<double>(run->end - run->begin) * 1e-9;
    profile.bytes += label.bytes * run->share;
    profile.flops += label.flops * run->share;
  }
  std::sort(profiles.begin(), profiles.end(),
            [](const KernelProfile& a, const KernelProfile& b) { return a.seconds > b.seconds; });
  return profiles;
}

}  // namespace tercet
