// Recording operators instead of running them, for Graph::capture and for planning.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "core/tensor/handles.hpp"
#include "tercet/operators.hpp"

namespace tercet {

/// One value, with a concrete shape. It refers only to earlier entries.
struct TapeEntry {
  struct Input {
    int number;
  };
  struct Call {
    Operator op;
    std::vector<int> operands;
    int node;  ///< The graph node that was being lowered, if any.
  };

  TensorInfo info;
  std::variant<Input, Tensor, Call> source;  ///< A Tensor is a constant.
};

/// Thrown by a tape's reader that has no values for the inputs.
struct NeedsInputValues : std::exception {};

/// An operator with a symbolic input is recorded on that input's tape, and gives a symbolic output.
class Tape : public std::enable_shared_from_this<Tape> {
 public:
  /// Some nodes unfold to many operators, so a small model could otherwise fill the memory.
  static constexpr std::size_t kMaxEntries = 2'000'000;

  /// Gives an entry's values as a contiguous CPU tensor, or throws.
  using Reader = std::function<Tensor(std::span<const TapeEntry> entries, int entry)>;

  /// Gives a contiguous CPU copy of a constant that its owner may yet change.
  using Snapshot = std::function<Tensor(const Tensor&)>;

  explicit Tape(Reader reader, Snapshot snapshot = {})
      : reader_(std::move(reader)), snapshot_(std::move(snapshot)) {}

  Tensor add_input(int number, const TensorInfo& info);
  /// A symbolic tensor for a real one, so that operators on it are recorded, not run.
  Tensor add_constant(const Tensor& value);
  Tensor record(const Operator& op, std::span<const Tensor> inputs);
  Tensor read(int entry) const;

  /// Operators that are chosen from their inputs' shapes.
  struct Deferred {
    std::string name;
    std::function<Tensor(const std::vector<Tensor>&)> function;
  };
  /// A capture knows only its example's shapes, so it keeps the function, for each plan to call.
  /// Any other tape calls it now.
  Tensor record(Deferred deferred, const std::vector<Tensor>& inputs);
  /// By entry. Such an entry's operator is a placeholder.
  const std::unordered_map<int, Deferred>& deferred() const { return deferred_; }

  /// The entry of a symbolic tensor, or of a real one, which becomes a constant.
  int entry_of(const Tensor& tensor);

  void reserve(std::size_t entries) { entries_.reserve(entries); }
  int size() const { return static_cast<int>(entries_.size()); }

  /// Labels the calls that follow.
  void enter_node(int node) { node_ = node; }

  /// Ends the recording. Using one of its symbolic tensors after this is an error.
  std::vector<TapeEntry> close();

 private:
  Tensor append(TapeEntry entry);
  void expect_open() const;

  Reader reader_;
  Snapshot snapshot_;
  std::vector<TapeEntry> entries_;
  std::unordered_map<const TensorState*, int> constants_;
  std::unordered_map<int, Deferred> deferred_;
  int node_ = -1;
  bool is_open_ = true;
};

}  // namespace tercet
