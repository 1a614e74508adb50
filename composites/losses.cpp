// The losses that models give beside their scores.
#include "composites/choice.hpp"
#include "composites/families.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {
namespace {

class Loss {
 public:
  explicit Loss(AttributeReader& node)
      : ignored_(node.integer("ignore_index")),
        total_(read_choice<Total>(
            node, "reduction",
            {{"mean", Total::Mean}, {"sum", Total::Sum}, {"none", Total::None}})) {}

  /// `inputs` are the node's, whose first gave `log_probabilities`.
  Tensor of(const Tensor& log_probabilities, const Inputs& inputs) const {
    const Tensor& targets = inputs[1];
    const Tensor class_weights = optional_input(inputs, 2);
    check(inputs[0], targets, class_weights);
    const Tensor is_ignored =
        ignored_ ? equal(as_type(targets, DataType::Int64), *ignored_) : Tensor();
    const auto or_zero = [&](const Tensor& x) { return ignored_ ? where(is_ignored, 0, x) : x; };
    const Tensor classes = or_zero(targets);
    const Tensor weights = or_zero(
        class_weights.defined() ? gather(widened(class_weights), classes)
                                : expand(scalar(1, log_probabilities.type()), shape_of(targets)));
    const Tensor picked =
        squeeze(gather_elements(log_probabilities, unsqueeze(classes, {1}), 1), {1});
    Tensor loss = or_zero(-picked * weights);
    if (total_ != Total::None) loss = sum(loss);
    return as_type(total_ == Total::Mean ? loss / sum(weights) : loss, inputs[0].type());
  }

 private:
  enum class Total { Mean, Sum, None };

  static void check(const Tensor& scores, const Tensor& targets, const Tensor& weights) {
    operators::expect_type("the input", scores.type(), kFloats);
    operators::expect_type("the target", targets.type(), kIndexTypes);
    Shape shape = shape_of(scores);
    if (shape.size() < 2) reject("the input has shape {}; it must be [N, C, ...]", shape);
    if (weights.defined() && shape_of(weights) != Shape{shape[1]})
      reject("the weights have shape {}, but there are {} classes", weights.shape(), shape[1]);
    shape.erase(1);
    if (shape_of(targets) != shape)
      reject("the target has shape {}; it must be {}", targets.shape(), shape);
  }

  std::optional<std::int64_t> ignored_;
  Total total_;
};

Decomposition define_likelihood_loss(AttributeReader& node) {
  return one_output(
      [loss = Loss(node)](const Inputs& inputs) { return loss.of(widened(inputs[0]), inputs); });
}

Decomposition define_cross_entropy_loss(AttributeReader& node) {
  return [loss = Loss(node)](const Inputs& inputs) {
    const Tensor logarithms = log_softmax(widened(inputs[0]), {1});
    return Inputs{loss.of(logarithms, inputs), as_type(logarithms, inputs[0].type())};
  };
}

}  // namespace

Definitions loss_operators() {
  return {
      {"NegativeLogLikelihoodLoss", 12, {2, 3}, define_likelihood_loss},
      {"SoftmaxCrossEntropyLoss", 12, {2, 3}, define_cross_entropy_loss},
  };
}

}  // namespace tercet::composites
