// The definitions of ONNX's operators, by name.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/ir/composite.hpp"

namespace tercet::composites {

/// The default domain is "". Throws Unsupported if Tercet lacks the operator.
const Definition& definition_of(std::string_view name, std::string_view domain = {});

struct OperatorKind {
  std::string_view title;
  std::vector<std::string_view> names;
};

/// All that definition_of() knows.
std::vector<OperatorKind> operator_kinds();

/// That of ONNX 1.22. A later one may change what any operator means.
inline constexpr std::int64_t kNewestOpset = 27;

}  // namespace tercet::composites
