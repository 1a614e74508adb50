// The names of tensors in one graph, subgraph or call of a function.
#pragma once

#include <string_view>
#include <unordered_map>

#include "core/base/fail.hpp"
#include "core/ir/graph.hpp"

namespace tercet::onnx {

class Scope {
 public:
  /// A subgraph also sees the names of `outer`, unless it defines them again.
  explicit Scope(GraphState& graph, const Scope* outer = nullptr) : graph_(graph), outer_(outer) {}

  /// Gives `name` a new value, or the one that was reserved for it.
  int define(std::string_view name) {
    const auto reserved = reserved_.find(name);
    return bind(name, reserved != reserved_.end() ? reserved->second : graph_.add_value());
  }

  /// `value` may be kNoValue, for an input that a function's caller left out.
  int bind(std::string_view name, int value) {
    if (!values_.emplace(name, value).second)
      fail(ErrorCode::InvalidFile, "tensor {} is defined twice", quote(name));
    return value;
  }

  /// Lets a function's node write the caller's value.
  void reserve(std::string_view name, int value) { reserved_.emplace(name, value); }

  bool defines(std::string_view name) const { return values_.contains(name); }

  int find(std::string_view name) const {
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
      if (const auto found = scope->values_.find(name); found != scope->values_.end())
        return found->second;
    }
    fail(ErrorCode::InvalidFile, "nothing defines tensor {}", quote(name));
  }

 private:
  GraphState& graph_;
  const Scope* outer_;
  std::unordered_map<std::string_view, int> values_;
  std::unordered_map<std::string_view, int> reserved_;
};

}  // namespace tercet::onnx
