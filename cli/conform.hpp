// What the two kinds of `tercet conform` share.
#pragma once

#include "cli/commands.hpp"

namespace tercet::cli {

// Each adds its devices to the report, and prints as it goes.
Exit conform_to_suite(const SessionOptions& common, const ConformOptions& options,
                      conformance::Report& report);
Exit conform_to_onnx(const SessionOptions& common, const ConformOptions& options,
                     conformance::Report& report);

bool is_chosen(const std::string& case_name, const ConformOptions& options);

/// Replaces the last line of a terminal. Anything else gets nothing.
void show_progress(const std::string& text);

}  // namespace tercet::cli
