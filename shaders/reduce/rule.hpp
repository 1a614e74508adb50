// What a reduction computes, apart from how its work is laid out: the rule of reduce/items.shader.
#pragma once

#include <cstdint>
#include <string>

#include "core/kernels/primitive.hpp"
#include "shaders/launch/parameters.hpp"

namespace tercet::shaders {

class ReduceRule {
 public:
  ReduceRule(const ReducePrimitive& reduce, const KernelSpec& spec);

  /// "sum_float32".
  std::string name() const;
  bool finds_index() const;
  /// Of the values that one pass leaves for the next.
  DataType partial_type() const;

  /// For a pass that reads `from` and writes `to`. Rules that differ only in add_parameters(), as
  /// Min does from Max, have one text.
  std::string code(DataType from, DataType to) const;
  void add_parameters(Parameters& parameters, bool is_first_pass, bool is_last_pass) const;

 private:
  bool is_total() const;
  std::string total_code(DataType from, DataType to) const;
  std::uint64_t key_flip() const;

  ReducePrimitive reduce_;
  DataType type_;
  std::int64_t terms_;  // Elements for each result.
};

}  // namespace tercet::shaders
