// The functions that a model defines for itself. Each call is replaced by the function's nodes.
#pragma once

#include <map>
#include <string_view>
#include <tuple>

#include "onnx/wire/model_proto.hpp"

namespace tercet::onnx {

/// The most nodes that a model's calls may expand to.
inline constexpr std::int64_t kMaxExpandedNodes = 1'000'000;

class LocalFunctions {
 public:
  /// Throws if the model's calls recurse, nest too deep or expand too far, without expanding any.
  explicit LocalFunctions(const ModelProto& model);

  /// The function that `node` calls, or null.
  const FunctionProto* called_by(const NodeProto& node) const;

 private:
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;

  std::map<Key, const FunctionProto*> functions_;
};

/// A call of a function, whose own attributes are resolved already.
struct FunctionCall {
  const NodeProto& node;
  const FunctionProto& function;

  /// Replaces each reference with the caller's attribute, or the default, or nothing.
  void resolve(std::vector<AttributeProto>& attributes) const;
};

}  // namespace tercet::onnx
