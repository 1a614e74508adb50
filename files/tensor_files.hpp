// The steps of load_tensor() and save_tensor(), for callers that need more than those give.
#pragma once

#include <filesystem>

#include "core/base/whole_file.hpp"
#include "tercet/session.hpp"

namespace tercet {

/// With the name that a ".pb" file gives it, if any. That is a sequence or an optional value if it
/// is `declared` so.
NamedTensor load_named_tensor(const std::filesystem::path& path, const ValueInfo& declared = {});

/// So that several files can be written all or not at all.
FileDraft draft_tensor(const Tensor& tensor, const std::filesystem::path& path,
                       bool is_optional = false);

}  // namespace tercet
