// Steps that read an extent. A capture sees only its example's, so it must keep such a step as a
// function, and not the operators that the step chose.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tercet/tensor.hpp"

namespace tercet {

/// `function` of the inputs, of which any may be undefined. In a capture it is called again with
/// each plan's shapes, so it must hold no symbolic tensor of its own. If an input is not Strided it
/// is called at once: the operators on such a tensor see to its extents themselves.
Tensor by_shape(std::string name, const std::vector<Tensor>& inputs,
                std::function<Tensor(const std::vector<Tensor>&)> function);

/// The same for a public function, whose errors start with its name.
Tensor layer_by_shape(const char* name, const std::vector<Tensor>& inputs,
                      std::function<Tensor(const std::vector<Tensor>&)> function);

}  // namespace tercet
