// Reading the conformance reports that users kept.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conformance/suite/report.hpp"
#include "tercet/session.hpp"

namespace tercet::cli {

/// `option` is the one that named it, for messages.
conformance::Report read_report(std::string_view option, const std::string& path);

/// Those that the report found faulty on any GPU that a session with `common` may use.
std::vector<std::string> kernels_to_avoid(const std::string& path, const SessionOptions& common);

}  // namespace tercet::cli
