// `tercet conform`: its report files, and its baseline.
#include "cli/conform.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <optional>

#include "cli/output_folder.hpp"
#include "cli/reports.hpp"
#include "core/base/fail.hpp"
#include "core/base/whole_file.hpp"

namespace tercet::cli {
namespace {

using conformance::Report;

void print_changes(const Report& baseline, const Report& report) {
  const std::vector<std::string> changes = changes_since(baseline, report);
  fmt::print("\n{}\n",
             changes.empty() ? "Nothing differs from the baseline." : "Since the baseline:");
  for (const std::string& line : changes) fmt::print("  {}\n", line);
}

}  // namespace

bool is_chosen(const std::string& case_name, const ConformOptions& options) {
  return options.filters.empty() ||
         std::ranges::any_of(options.filters, [&](const std::string& glob) {
           return fnmatch(glob.c_str(), case_name.c_str(), 0) == 0;
         });
}

void show_progress(const std::string& text) {
  if (isatty(STDERR_FILENO) == 0) return;
  std::fflush(stdout);
  fmt::print(stderr, "\r\033[K{}", text);
}

Exit conform(const SessionOptions& common, const ConformOptions& options) {
  using Writer = std::string (*)(const Report&);
  std::vector<std::pair<std::string, Writer>> files{{options.json_file, conformance::to_json},
                                                    {options.junit_file, conformance::to_junit},
                                                    {options.html_file, conformance::to_html}};
  std::erase_if(files, [](const auto& file) { return file.first.empty(); });
  for (const auto& file : files) expect_writable(file.first);
  std::optional<Report> baseline;
  if (!options.baseline_file.empty()) baseline = read_report("--baseline", options.baseline_file);

  Report report{TERCET_VERSION, {}, options.suite.seed, {}, options.filters};
  const Exit status = options.onnx_folder.empty() ? conform_to_suite(common, options, report)
                                                  : conform_to_onnx(common, options, report);
  if (baseline) print_changes(*baseline, report);
  for (const auto& file : files) {
    in_context([&] { return quote(file.first); },
               [&] { FileDraft(file.first, {file.second(report)}).commit(); });
  }
  return status;
}

}  // namespace tercet::cli
