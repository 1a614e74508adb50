#include "composites/registry.hpp"

#include <unordered_map>

#include "composites/families.hpp"
#include "core/base/fail.hpp"

namespace tercet::composites {
namespace {

using Registry = std::unordered_map<std::string_view, Definition>;

Registry registry_of(std::initializer_list<Definitions (*)()> families) {
  Registry registry;
  for (const auto family : families) {
    for (Definition& definition : family())
      registry.emplace(definition.name, std::move(definition));
  }
  return registry;
}

const Definition& standard_definition(std::string_view name) {
  static const Registry registry = registry_of(
      {elementwise_operators, reduction_operators, shape_operators, linear_operators,
       activation_operators, quantization_operators, normalization_operators, ordering_operators,
       indexing_operators, layout_operators, pooling_operators, resampling_operators,
       detection_operators, integer_product_operators, recurrent_operators, attention_operators,
       algebra_operators, signal_operators, random_operators});
  const auto found = registry.find(name);
  if (found == registry.end()) fail(ErrorCode::Unsupported, "this operator is not supported");
  return found->second;
}

}  // namespace

const Definition& definition_of(std::string_view name, std::string_view domain) {
  if (domain.empty()) return standard_definition(name);
  if (domain != "com.microsoft")
    fail(ErrorCode::Unsupported, "operators of domain {} are not supported", quote(domain));
  static const Registry registry =
      registry_of({quantizer_operators, fused_operators, multi_head_operators,
                   group_query_operators, block_quantized_operators});
  const auto found = registry.find(name);
  if (found == registry.end())
    fail(ErrorCode::Unsupported, "this operator of domain {} is not supported", quote(domain));
  return found->second;
}

}  // namespace tercet::composites
