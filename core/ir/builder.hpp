// Recording operations instead of running them: for Graph::capture, decomposition and the passes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/ir/extent_folding.hpp"
#include "core/ir/program.hpp"
#include "core/tensor/handles.hpp"

namespace tercet {

// A tensor's shape(), info() and size(), which do not pin the extents of a symbolic one.
Shape shape_of(const Tensor& tensor);
inline SymbolicInfo info_of(const Tensor& tensor) { return {tensor.type(), shape_of(tensor)}; }
inline Extent count_of(const Tensor& tensor) {
  return tensor.defined() ? shape_of(tensor).product() : 0;
}

/// Thrown by a builder's host if it has no values for the inputs.
struct NeedsInputValues : std::exception {};

/// A symbolic tensor stands for a value of a builder's program. An operator with such an input is
/// recorded there, and gives another.
class Builder : public std::enable_shared_from_this<Builder> {
 public:
  /// Some nodes decompose into many operators, so a small model could otherwise fill the memory.
  static constexpr std::size_t kMaxValues = 2'000'000;

  /// What answers when a decomposition asks for a value's contents.
  struct Host {
    /// Gives a contiguous CPU tensor, or throws.
    std::function<Tensor(const Program&, int value)> read{};
    /// Gives a symbol for each of its integers. Without it they are read, and fixed.
    std::function<std::vector<Extent>(const Program&, int value)> read_extents{};
    BackendPtr cpu{};  ///< Needed wherever extents are symbolic.
  };

  /// Gives a contiguous CPU copy of a constant that its owner may yet change.
  using Snapshot = std::function<Tensor(const Tensor&)>;

  /// While it lives, this thread's symbolic extents become tensors in that builder.
  class Current {
   public:
    explicit Current(Builder& builder);
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current();

    static Builder& get();

   private:
    Builder* outer_;
  };

  Builder() = default;
  /// With `snapshot`, it is a capture.
  explicit Builder(Host host, Snapshot snapshot = {})
      : host_(std::move(host)), snapshot_(std::move(snapshot)) {}

  Tensor add_input(int number, const SymbolicInfo& info);
  /// A symbolic tensor for a real one, so that operators on it are recorded, not run.
  Tensor add_constant(const Tensor& constant) { return add({symbolic(constant.info()), constant}); }
  /// A real tensor if all of them are fixed.
  Tensor add_extents(ExtentTensor extents);
  /// Of any source but Result.
  Tensor add(Value value);

  /// Integer arithmetic on extents is done at once, and leaves no operation.
  Tensor record(SymbolicOperator op, std::span<const Tensor> inputs);
  /// A capture knows only its example's shapes, so it keeps a composite whole. Any other builder
  /// decomposes it. It has one result.
  Tensor record(Composite composite, const Inputs& inputs);

  Tensor read(int value);
  /// Of int32 or int64.
  std::vector<Extent> read_extents(int value);

  /// The value of a symbolic tensor, or of a real one, which becomes a constant.
  int value_of(const Tensor& tensor);

  const Program& program() const { return program_; }
  void reserve(std::size_t operations);

  /// Labels the operations that follow.
  void enter_node(int node) { node_ = node; }

  /// Ends the recording. Using one of its symbolic tensors after this is an error.
  Program finish(std::span<const Tensor> outputs = {});

 private:
  Tensor add_operation(Operation operation, const SymbolicInfo& result);
  Tensor try_to_fold(const SymbolicOperator& op, std::span<const Tensor> inputs,
                     const SymbolicInfo& result);
  const Value::ExtentList* extent_list_of(const Tensor& tensor) const;
  void expect_open() const;

  Host host_;
  Snapshot snapshot_;
  Program program_;
  std::unordered_map<const TensorState*, int> constants_;
  int node_ = kNoOperation;
  bool is_open_ = true;
};

}  // namespace tercet
