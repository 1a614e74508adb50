// The IR: values, and the operations that give them.
//
// A graph is a program as its author wrote it, with composites and control flow, and no shapes.
// Decomposition makes a program of each stage of it, in which every value has a type and a shape,
// and every operation is an operator with one result. The passes rewrite those.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/ir/composite.hpp"
#include "core/operators/symbolic_operator.hpp"

namespace tercet {

/// Values are numbered from 0. This stands for an optional operand or result that is left out.
inline constexpr int kNoValue = -1;
inline constexpr int kNoOperation = -1;
/// Stands for the graph itself, where the number of a loop is expected.
inline constexpr int kNoLoop = -1;

struct Value {
  struct Result {
    int operation;
  };
  struct Input {
    int number;
  };
  /// Integers, or floats' bits, of which some are symbolic, such as a shape. See ExtentTensor.
  struct ExtentList {
    std::vector<Extent> elements;
  };
  /// 0, 1, 2, ... up to a symbolic extent.
  struct Iota {};
  /// Each plan has computed it from its extents. See scheduler/passes/per_shape.hpp.
  struct PerShape {
    int number;
  };

  SymbolicInfo info{};  ///< In a graph, its type is Undefined.
  /// A Tensor is a constant.
  std::variant<Result, Input, Tensor, ExtentList, Iota, PerShape> source = Result{kNoOperation};
};

/// One side of an If. The operations of all branches lie in one graph, and decomposition skips
/// those that are not taken. Their results are then undefined.
struct Branch {
  int decision = kNoValue;  ///< The result of a Decides operation, or none outside all branches.
  bool side = false;
};

struct Operation {
  /// A model's node may become several, of which the last is Whole or Repeats.
  enum class Role : std::uint8_t {
    Whole,
    Decides,  ///< Reads a condition, and gives it as a constant bool.
    Counts,   ///< Gives a count that the next one reads. The host never does its work.
    // The decompositions of these two stand for one trip, and serve only to check a graph.
    Enters,   ///< Reads a loop's operands, and gives its parameters.
    Repeats,  ///< Reads those operands and the body's results, and gives the loop's results.
  };

  std::variant<Composite, SymbolicOperator> kind{};
  std::vector<int> operands{};
  std::vector<int> results{};
  /// The operation of the graph that it is, or that it came from. Users know those as nodes.
  int node = kNoOperation;

  // These are set only in a graph.
  std::string name{};  ///< May be empty, or the same as another's.
  Role role = Role::Whole;
  Branch branch{};
  int enclosing_loop = kNoLoop;
  int repeated_loop = kNoLoop;

  /// Null for an operator.
  const Composite* composite() const { return std::get_if<Composite>(&kind); }
  /// Of an operator. op() is for inspecting it: a copy must be made of symbolic_op().
  const SymbolicOperator& symbolic_op() const { return std::get<SymbolicOperator>(kind); }
  const Operator& op() const { return symbolic_op().example(); }
  /// "Conv", "exp".
  std::string_view kind_name() const;

  bool is_last_of_its_node() const { return role == Role::Whole || role == Role::Repeats; }

  /// Calls `visit` with each value that must be known first.
  template <class Visitor>
  void for_each_read(const Visitor& visit) const {
    for (const int value : operands) {
      if (value != kNoValue) visit(value);
    }
    if (branch.decision != kNoValue) visit(branch.decision);
  }
};

struct Program {
  std::vector<Value> values{};  ///< Once it is decomposed, each comes after those that it needs.
  std::vector<Operation> operations{};  ///< Likewise. Some may give nothing that is needed.
  std::vector<int> outputs{};

  /// Null unless the value is a Result.
  const Operation* writer_of(std::size_t value) const {
    const auto* result = std::get_if<Value::Result>(&values[value].source);
    return result != nullptr && result->operation != kNoOperation ? &operations[result->operation]
                                                                  : nullptr;
  }
};

// The rest is for decomposed programs.

/// What a value varies with, and so how often it must be computed.
enum class Dependence : std::uint8_t { Nothing, Extents, Data };

/// Extends `known` to the values that the program has gained.
void extend_dependences(const Program& program, std::vector<Dependence>& known);
std::vector<Dependence> dependences_in(const Program& program);

/// A program with these values as its outputs, and only what they depend on.
Program part_behind(const Program& program, std::vector<int> values);

/// Whether its result is a view whatever the strides. A Reshape may have to copy.
bool is_always_view(const Operator& op);

/// Shapes, axes and flags are far smaller than this.
inline constexpr std::int64_t kMostElementsOnHost = 256;

/// Whether a constant is too large to be a shape, a list of axes or the like.
inline bool is_weight(const Tensor& constant) { return constant.size() > kMostElementsOnHost; }
/// Whether a value is not, in any request.
inline bool is_small(const SymbolicInfo& info) {
  return info.shape.is_fixed() && info.shape.product() <= kMostElementsOnHost;
}

}  // namespace tercet
