// What a compiled stage asks of the values that it is given, and which of their numbers are
// symbols.
#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <vector>

#include "core/extents/extent_values.hpp"
#include "scheduler/compiling/run_values.hpp"

namespace tercet {

/// Each of its extents is fixed, or a symbol by itself.
struct Signature {
  struct Input {
    int value;          ///< Of the graph, like those below.
    SymbolicView view;  ///< As planned_view() gives it.
    /// If it has one, its strides follow from its shape. See outer_axis_of().
    std::optional<int> outer_axis;
  };
  /// A small tensor that an earlier stage derived from shapes. This one computes on its contents.
  struct Known {
    int value;
    Tensor example;
    std::vector<Extent> elements;  ///< As in ExtentTensor. Empty if none has varied.
  };

  std::vector<Input> inputs{};  ///< Of its program.
  std::vector<Known> known{};
  std::vector<int> absent{};

  /// Whether the values have that form. If so, it gives the symbols their numbers.
  bool match(const RunValues& values, const Backend& device, ExtentValues& extents) const;
  /// Replaces `tensors`, whose memory is used again.
  void gather_inputs(const RunValues& values, std::vector<Tensor>& tensors) const;
};

/// What has varied between the requests for which one stage was compiled. A number becomes a symbol
/// if the graph declares it dynamic, or once it has had two values. So a model of fixed shapes has
/// none.
class InputHistory {
 public:
  struct Variation {
    std::bitset<kMaxRank> axes{};
    bool strides = false;
    std::vector<bool> elements{};
  };

  /// `contents` is defined if the value is known.
  const Variation& note(int value, const View& view, const Tensor& contents);

 private:
  struct Seen {
    View view;
    Tensor contents;
    Variation variation{};
  };

  std::map<int, Seen> seen_;
};

/// Makes a signature for one request, as decomposition asks for its values.
class SignatureBuilder {
 public:
  /// All must outlive it.
  SignatureBuilder(const GraphState& graph, const Backend& device, InputHistory& history,
                   SymbolTable& symbols)
      : graph_(graph), device_(device), history_(history), symbols_(symbols) {}

  const Signature::Known& add_known(int value, const Tensor& contents);
  const Signature::Input& add_input(int value, const Tensor& tensor);
  void add_absent(int value) { signature_.absent.push_back(value); }

  const Signature& signature() const { return signature_; }

 private:
  Extent extent_for(std::int64_t example, bool varies);
  bool is_declared_dynamic(int value, int axis) const;

  const GraphState& graph_;
  const Backend& device_;
  InputHistory& history_;
  SymbolTable& symbols_;
  std::map<std::int64_t, Extent> by_example_;
  Signature signature_;
};

}  // namespace tercet
