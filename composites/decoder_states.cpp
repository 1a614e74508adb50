// The operators that update a decoder's state of fixed size.
#include "composites/choice.hpp"
#include "composites/families.hpp"
#include "composites/indexing.hpp"

namespace tercet::composites {
namespace {

Decomposition define_causal_convolution(AttributeReader& node) {
  const bool has_swish =
      read_choice<bool>(node, "activation", {{"none", false}, {"silu", true}, {"swish", true}});
  return [has_swish](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    const Shape shape = shape_of(x);
    const Shape filters = shape_of(inputs[1]);
    if (shape.size() != 3 || filters.size() != 3 || filters[0] != shape[1] || filters[1] != 1 ||
        filters[2] < 1)
      reject("the input has shape {} and the weight {}; they must be [N, C, L] and [C, 1, k]",
             shape, filters);
    const Shape state{shape[0], shape[1], filters[2] - 1};
    const Tensor past = optional_input(inputs, 3);
    if (past.defined() && shape_of(past) != state)
      reject("past_state has shape {}; it must be {}", past.shape(), state);
    const Tensor whole = concat({past.defined() ? past : expand(zero_of(x.type()), state), x}, 2);
    const Tensor present = slice(whole, 2, shape[2], shape[2] + state[2]);
    if (count_of(x) == 0) return Inputs{x, present};
    const Tensor y =
        convolution(whole, inputs[1], optional_input(inputs, 2), {.groups = shape[1].pinned()});
    return Inputs{has_swish ? swish(y) : y, present};
  };
}

Decomposition define_tensor_scatter(AttributeReader& node) {
  const bool is_circular = read_choice<bool>(node, "mode", {{"linear", false}, {"circular", true}});
  return one_output([=, named_axis = node.integer("axis").value_or(-2)](const Inputs& inputs) {
    const Shape cache = shape_of(inputs[0]);
    const Shape update = shape_of(inputs[1]);
    const int axis = axis_within(named_axis, cache.size());
    Shape expected = cache;
    if (update.size() == cache.size()) expected[axis] = std::min(update[axis], cache[axis]);
    if (axis == 0 || update != expected)
      reject("the update {} does not fit the cache {} along axis {}, which must not be 0", update,
             cache, axis);
    Shape lone = Shape::filled(cache.size(), 1);
    lone[axis] = update[axis];
    Tensor places = reshape(iota(update[axis]), lone);
    if (inputs.size() > 2) {
      lone[axis] = 1;
      lone[0] = cache[0];
      places = places + reshape(inputs[2], lone);
    }
    if (is_circular) places = modulo(places, tensor_of(cache[axis]));
    return scatter_elements(inputs[0], expand(places, update), inputs[1], {axis});
  });
}

}  // namespace

Definitions decoder_state_operators() {
  return {
      {"CausalConvWithState", 27, {2, 4}, define_causal_convolution},
      {"TensorScatter", 24, {2, 3}, define_tensor_scatter},
  };
}

}  // namespace tercet::composites
