#include "conformance/reference/reference.hpp"

#include <variant>

#include "conformance/reference/families.hpp"

namespace tercet::conformance {

Expected reference(const Operator& op, const std::vector<Array>& inputs) {
  return std::visit([&](const auto& alternative) { return evaluate(alternative, inputs); }, op);
}

}  // namespace tercet::conformance
