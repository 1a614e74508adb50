// A report as JUnit XML, and as a page. Every name and message goes through as_text().
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "conformance/suite/report.hpp"
#include "core/base/fail.hpp"

namespace tercet::conformance {
namespace {

// For content and for quoted attributes. XML allows no control character, and no invalid UTF-8.
std::string as_text(std::string_view text) {
  std::string result;
  while (true) {
    const std::size_t end = text.find_first_of("&<>\"'\n\\");
    result += escape(text.substr(0, end));
    if (end == std::string_view::npos) return result;
    result += fmt::format("&#{};", static_cast<int>(text[end]));
    text.remove_prefix(end + 1);
  }
}

std::string junit_case(const CaseResult& result, const DeviceInfo& device) {
  const std::string start = fmt::format(R"(    <testcase classname="{}" name="{}")",
                                        as_text(device.name), as_text(result.name));
  if (result.standing == Standing::Passed) return start + "/>\n";
  return fmt::format("{}><{} message=\"{}: {}\"/></testcase>\n", start,
                     result.standing == Standing::Failed ? "failure" : "skipped",
                     name_of(result.standing), as_text(result.detail));
}

constexpr std::string_view kStyle = R"(
body { font: 14px/1.4 system-ui, sans-serif; margin: 2em; color: #1b1b1b; background: #fff; }
h2 { margin-top: 2em; border-top: 1px solid #ccc; padding-top: 1em; }
table { border-collapse: collapse; }
th, td { padding: 2px 8px; border: 1px solid #ddd; text-align: center; }
thead th { position: sticky; top: 0; background: #f4f4f4; }
tbody th { text-align: left; font-weight: normal; }
pre { background: #f4f4f4; padding: 0.7em; white-space: pre-wrap; overflow-wrap: anywhere; }
.passed { background: #d8f0dc; } .failed { background: #c62828; color: #fff; font-weight: bold; }
.unsupported { background: #eee; color: #555; } .fell_back { background: #ffe9b0; }
svg text { font-size: 12px; fill: #1b1b1b; }
)";

using Counts = std::array<int, kStandings>;

// The worst standing gives the colour.
std::string matrix_cell(const Counts& counts) {
  const auto count = [&](Standing standing) { return counts[static_cast<std::size_t>(standing)]; };
  for (const auto& [standing, suffix] : {std::pair(Standing::Failed, " failed"),
                                         {Standing::FellBack, " fell back"},
                                         {Standing::Passed, ""},
                                         {Standing::Unsupported, " n/a"}}) {
    if (count(standing) > 0)
      return fmt::format("<td class={}>{}{}</td>", name_of(standing), count(standing), suffix);
  }
  return "<td></td>";
}

std::string matrix_of(const DeviceReport& report) {
  std::map<std::string, std::map<std::string, Counts>> cells;
  std::vector<std::string> types;
  for (const CaseResult& each : report.cases) {
    if (each.op.empty()) continue;
    ++cells[each.op][each.type][static_cast<std::size_t>(each.standing)];
    if (std::ranges::find(types, each.type) == types.end()) types.push_back(each.type);
  }
  if (cells.empty()) return {};
  std::ranges::sort(types);
  std::string html =
      "<h3>Operators and types</h3>\n<p>Cases that passed. The device leaves those marked n/a to "
      "the CPU.</p>\n<table><thead><tr><th></th>";
  for (const std::string& type : types) html += "<th>" + as_text(type) + "</th>";
  html += "</tr></thead><tbody>\n";
  for (auto& [op, row] : cells) {
    html += "<tr><th>" + as_text(op) + "</th>";
    for (const std::string& type : types) html += matrix_cell(row[type]);
    html += "</tr>\n";
  }
  return html + "</tbody></table>\n";
}

std::string plot_of(const DeviceReport& report) {
  constexpr int kRow = 18;
  constexpr int kLabels = 90;
  constexpr double kPerUlp = 100;
  const std::map<std::string, UlpError> errors = report.ulp_errors();
  if (errors.empty()) return {};
  std::string bars;
  int top = 0;
  int widest = 0;
  for (const auto& [op, error] : errors) {
    bars += fmt::format(
        R"(<text y="{0}">{1}</text><rect x="{2}" y="{3}" width="{4:.1f}" height="13" fill="#dde3ea"/>)"
        R"(<rect x="{2}" y="{3}" width="{5:.1f}" height="13" fill="#2f6fb0"/>)"
        R"(<text x="{6:.1f}" y="{0}">{7:.2f} of {8}</text>)"
        "\n",
        top + 11, as_text(op), kLabels, top, kPerUlp * error.allowed,
        kPerUlp * std::min<double>(error.worst, error.allowed),
        kLabels + kPerUlp * error.allowed + 6, error.worst, error.allowed);
    top += kRow;
    widest = std::max(widest, error.allowed);
  }
  return fmt::format(
      "<h3>Worst float32 errors, in ULP</h3>\n<p>Over the results that are within the bound, which "
      "is the pale bar.</p>\n"
      "<svg width=\"{}\" height=\"{}\">\n{}</svg>\n",
      2 * kLabels + kPerUlp * widest, top, bars);
}

std::string section_of(const DeviceReport& report) {
  const DeviceInfo& device = report.device;
  std::string html = fmt::format(
      "<h2>{}: {}</h2>\n<p>{}{}{}{}</p>\n<p><b>{}</b></p>\n", as_text(device.name),
      as_text(device.hardware), as_text(device.driver),
      device.is_software ? ", a software driver" : "", device.limits.empty() ? "" : ", held to ",
      as_text(device.limits), report.tally());
  for (const CaseResult& each : report.cases) {
    if (each.standing == Standing::Failed || each.standing == Standing::FellBack)
      html += fmt::format("<pre><b class={}>{}</b>\n{}</pre>\n", name_of(each.standing),
                          as_text(each.name), as_text(each.detail));
  }
  return html + plot_of(report) + matrix_of(report);
}

}  // namespace

std::string to_junit(const Report& report) {
  std::string xml =
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tercet conform\">\n";
  for (const DeviceReport& each : report.devices) {
    const DeviceInfo& device = each.device;
    xml += fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n    <properties>\n",
        as_text(device.name), each.cases.size(), each.count(Standing::Failed),
        each.count(Standing::Unsupported) + each.count(Standing::FellBack));
    const auto add_property = [&](std::string_view name, std::string_view value) {
      xml += fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", as_text(name),
                         as_text(value));
    };
    add_property("library", report.library);
    add_property("hardware", device.hardware);
    add_property("driver", device.driver);
    add_property("limits", device.limits);
    for (const auto& [op, error] : each.ulp_errors())
      add_property("worst_ulps." + op, fmt::format("{:.2f}", error.worst));
    xml += "    </properties>\n";
    for (const CaseResult& result : each.cases) xml += junit_case(result, device);
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

std::string to_html(const Report& report) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><title>Tercet conformance</title>\n"
      "<style>{}</style>\n<h1>Tercet conformance</h1>\n<p>Library {}, level {}, seed "
      "{}.</p>\n<ul>\n",
      kStyle, as_text(report.library), as_text(report.level), report.seed);
  for (const DeviceReport& each : report.devices)
    html += fmt::format("<li>{}: {}</li>\n", as_text(each.device.name), each.tally());
  html += "</ul>\n";
  for (const DeviceReport& each : report.devices) html += section_of(each);
  return html + "</html>\n";
}

}  // namespace tercet::conformance
