// Chrome's trace-event format. Times are microseconds since the trace began.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ostream>

#include "core/trace/recording.hpp"

namespace tercet::trace {
namespace {

// Of the UTF-8 character that `text` starts with, or 0 if that is not well formed.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length) return 0;
  // The second byte's range rules out overlong forms, surrogates and all above U+10FFFF.
  int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  int high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (const char next : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if (byte < low || byte > high) return 0;
    low = 0x80;
    high = 0xBF;
  }
  return length;
}

std::string json_string(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const auto lead = static_cast<unsigned char>(text[0]);
    if (length == 0) {
      json += "\\ufffd";
    } else if (lead < 0x20 || lead == 0x7F) {
      json += fmt::format("\\u{:04x}", lead);
    } else {
      if (lead == '"' || lead == '\\') json += '\\';
      json += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return json + '"';
}

std::string_view name_of(Category category) {
  switch (category) {
    case Category::Kernel: return "kernel";
    case Category::Piece: return "piece";
    case Category::Submit: return "submit";
    case Category::Compile: return "compile";
    case Category::Plan: return "plan";
    case Category::Cache: return "cache";
    case Category::Transfer: return "transfer";
    case Category::Wait: return "wait";
  }
  return {};
}

std::string arguments_of(const Slice& slice) {
  const Label& label = *slice.label;
  std::string json = R"("device":)" + json_string(label.device);
  if (slice.category == Category::Kernel || slice.category == Category::Transfer) {
    json += fmt::format(R"(,"bytes":{:.0f})", label.bytes * slice.share);
  }
  if (slice.category != Category::Kernel) return json;
  std::string nodes;
  for (const std::string& node : label.nodes)
    nodes += (nodes.empty() ? "" : ",") + json_string(node);
  return json + fmt::format(R"(,"flops":{:.0f},"nodes":[{}],"reason":{},"shapes":{},"steps":{})",
                            label.flops * slice.share, nodes, json_string(label.reason),
                            json_string(label.shapes), json_string(label.steps));
}

double microseconds(Nanoseconds time) { return static_cast<double>(time) / 1000; }

class EventWriter {
 public:
  EventWriter(std::ostream& stream, Nanoseconds start) : stream_(stream), start_(start) {}

  void operator()(const Track& track) {
    write('M', track.id, start_,
          fmt::format(R"("name":"thread_name","args":{{"name":{}}})",
                      json_string(track.name.data())));
  }

  void operator()(const Slice& slice) {
    write('X', slice.track, slice.begin,
          fmt::format(R"("dur":{:.3f},"cat":"{}","name":{},"args":{{{}}})",
                      microseconds(slice.end - slice.begin), name_of(slice.category),
                      json_string(slice.label->name), arguments_of(slice)));
    if (slice.submitter == 0) return;
    // Each end of an arrow binds to the slice that encloses it.
    const std::string flow = fmt::format(R"("cat":"flow","name":"submit","id":{})", ++flows_);
    write('s', slice.submitter, slice.called, flow);
    write('f', slice.track, slice.begin, flow + R"(,"bp":"e")");
  }

  void operator()(const MemorySample& sample) {
    write('C', process_, sample.time,
          fmt::format(R"("cat":"memory","name":"memory","args":{{"host":{},"gpu":{}}})",
                      sample.host_bytes, sample.gpu_bytes));
  }

 private:
  void write(char phase, int track, Nanoseconds time, std::string_view fields) {
    stream_ << separator_
            << fmt::format(R"({{"ph":"{}","pid":{},"tid":{},"ts":{:.3f},{}}})", phase, process_,
                           track, microseconds(time - start_), fields);
    separator_ = ",\n";
  }

  std::ostream& stream_;
  Nanoseconds start_;
  int process_ = getpid();
  std::int64_t flows_ = 0;
  std::string_view separator_ = "\n";
};

}  // namespace

void write_json(const Recording& recording, std::ostream& stream) {
  stream << R"({"traceEvents":[)";
  EventWriter writer(stream, recording.start());
  for (const auto& [id, track] : recording.tracks()) writer(track);
  for (const Event& event : recording.events()) std::visit(writer, event);
  stream << fmt::format("\n],\"otherData\":{{\"dropped_events\":{}}}}}\n", recording.dropped());
}

}  // namespace tercet::trace
