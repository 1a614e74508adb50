// Starting, stopping and reading the process's one trace.
#pragma once

#include <filesystem>

#include "core/trace/recording.hpp"

namespace tercet::trace {

void start(std::size_t max_bytes);
void stop();

/// A copy, so that kernels need not wait while it is read. It has the GPUs' queued work too.
Recording snapshot();

/// Whole or not at all.
void save(const Recording& recording, const std::filesystem::path& path);

/// Where TERCET_TRACE has the trace saved. Empty if it is not set.
const std::filesystem::path& path_at_exit();
void cancel_save_at_exit();

}  // namespace tercet::trace
