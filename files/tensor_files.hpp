// The steps of load_tensor() and save_tensor(), for callers that need more than those give.
#pragma once

#include <filesystem>

#include "core/base/whole_file.hpp"
#include "tercet/session.hpp"

namespace tercet {

/// With the name that a ".pb" file gives it, if any.
NamedTensor load_named_tensor(const std::filesystem::path& path);

/// So that several files can be written all or not at all.
FileDraft draft_tensor(const Tensor& tensor, const std::filesystem::path& path);

}  // namespace tercet
