#include "scheduler/passes/repeats.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/kernels/constant_facts.hpp"
#include "core/tensor/handles.hpp"

namespace tercet {
namespace {

// Keeps the time linear where one tensor is sliced in thousands of different ways.
constexpr std::size_t kMostCandidates = 32;
constexpr std::int64_t kMostComparedElements = 4;

// What tells equal small constants, lists of extents and iotas. Empty for any other value.
std::vector<std::uint64_t> key_of_source(const Value& value) {
  std::vector<std::uint64_t> key{value.source.index(), static_cast<std::uint64_t>(value.info.type),
                                 static_cast<std::uint64_t>(value.info.shape.size())};
  const auto add = [&](std::span<const Extent> extents) {
    for (const Extent extent : extents) {
      key.push_back(extent.example());
      key.push_back(extent.is_fixed() ? 0 : 1 + extent.formula()->number);
    }
  };
  add(value.info.shape);
  if (const auto* list = std::get_if<Value::ExtentList>(&value.source)) {
    add(list->elements);
  } else if (const auto* constant = std::get_if<Tensor>(&value.source);
             constant != nullptr && constant->size() <= kMostComparedElements &&
             constant->is_contiguous()) {
    const TensorState& state = Internal::state(*constant);
    for (std::int64_t i = 0; i < constant->size(); ++i) {
      const std::optional<std::uint64_t> bits =
          uniform_bits(*state.buffer, {state.view.type, {}, {}, state.view.offset + i});
      if (!bits) return {};
      key.push_back(*bits);
    }
  } else if (!std::holds_alternative<Value::Iota>(value.source)) {
    return {};
  }
  return key;
}

}  // namespace

void merge_repeats(Program& program, const Pins& pins) {
  std::vector<int> first(program.values.size());
  std::iota(first.begin(), first.end(), 0);
  std::map<std::vector<int>, std::vector<int>> calls_on;
  std::map<std::vector<std::uint64_t>, int> sources;

  for (int value = 0; value < std::ssize(first); ++value) {
    const auto* result = std::get_if<Value::Result>(&program.values[value].source);
    if (result == nullptr) {
      if (auto key = key_of_source(program.values[value]); !key.empty())
        first[value] = sources.try_emplace(std::move(key), value).first->second;
      continue;
    }
    Operation& call = program.operations[result->operation];
    for (int& operand : call.operands) operand = first[operand];
    if (pins.contains(call.node)) continue;
    std::vector<int>& candidates = calls_on[call.operands];
    const auto same = std::ranges::find_if(candidates, [&](int other) {
      return is_same(program.writer_of(other)->symbolic_op(), call.symbolic_op());
    });
    if (same != candidates.end()) {
      first[value] = *same;
    } else if (candidates.size() < kMostCandidates) {
      candidates.push_back(value);
    }
  }
  for (int& output : program.outputs) output = first[output];
}

}  // namespace tercet
