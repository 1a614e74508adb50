#include "composites/registry.hpp"

#include <algorithm>
#include <map>

#include "composites/families.hpp"
#include "core/base/fail.hpp"

namespace tercet::composites {
namespace {

struct Family {
  std::string_view domain;
  std::string_view kind;
  std::vector<Definitions (*)()> files;
};

std::vector<Family> all_families() {
  return {
      {"", "Elementwise", {elementwise_operators}},
      {"", "Activations", {activation_operators}},
      {"", "Reductions", {reduction_operators, ordering_operators, loss_operators}},
      {"", "Norms", {normalization_operators}},
      {"", "Products", {linear_operators, algebra_operators}},
      {"",
       "Attention and recurrence",
       {attention_operators, linear_attention_operators, decoder_state_operators,
        recurrent_operators}},
      {"",
       "Images",
       {pooling_operators, resampling_operators, detection_operators, roi_operators,
        patch_operators}},
      {"", "Signals and noise", {signal_operators, spectrum_operators, random_operators}},
      {"", "Quantisation", {quantization_operators, integer_product_operators}},
      {"", "Indexing", {indexing_operators, selection_operators}},
      {"", "Shapes", {shape_operators, layout_operators}},
      {"", "Sequences and optionals", {sequence_operators}},
      {"ai.onnx.preview", "`ai.onnx.preview`", {preview_operators}},
      {"com.microsoft",
       "`com.microsoft`, fused",
       {fused_operators, multi_head_operators, group_query_operators}},
      {"com.microsoft",
       "`com.microsoft`, quantised",
       {quantizer_operators, block_quantized_operators}},
  };
}

using Registry = std::map<std::string_view, Definition>;

Registry registry_of(std::string_view domain) {
  Registry registry;
  for (const Family& family : all_families()) {
    if (family.domain != domain) continue;
    for (const auto file : family.files) {
      for (Definition& definition : file())
        registry.emplace(definition.name, std::move(definition));
    }
  }
  return registry;
}

// Null for a domain that Tercet lacks.
const Registry* find_registry(std::string_view domain) {
  static const Registry standard = registry_of("");
  if (domain.empty()) return &standard;
  static const Registry microsoft = registry_of("com.microsoft");
  static const Registry preview = registry_of("ai.onnx.preview");
  return domain == "com.microsoft" ? &microsoft : domain == "ai.onnx.preview" ? &preview : nullptr;
}

std::string why_missing(std::string_view name, std::string_view domain) {
  if (domain == "com.microsoft.nchwc")
    return "ONNX Runtime saved this model for one x86 CPU (com.microsoft.nchwc); use the model "
           "from before it was optimised";
  if (domain == "ai.onnx.ml") return "Tercet leaves out classical machine learning (ai.onnx.ml)";
  if (domain == "ai.onnx.preview.training" || domain == "ai.onnx.training")
    return "Tercet leaves out training";
  if (find_registry(domain) == nullptr)
    return fmt::format("operators of domain {} are not supported", quote(domain));
  if (!domain.empty())
    return fmt::format("this operator of domain {} is not supported", quote(domain));
  if (name == "ImageDecoder") return "Tercet leaves out image decoding";
  if (name.starts_with("String") || name == "RegexFullMatch" || name == "TfIdfVectorizer")
    return "Tercet leaves out text processing";
  return "this operator is not supported";
}

}  // namespace

const Definition& definition_of(std::string_view name, std::string_view domain) {
  const Registry* registry = find_registry(domain);
  if (registry == nullptr || !registry->contains(name))
    throw Error(ErrorCode::Unsupported, why_missing(name, domain));
  return registry->at(name);
}

std::vector<OperatorKind> operator_kinds() {
  std::vector<OperatorKind> kinds;
  for (const Family& family : all_families()) {
    std::vector<std::string_view> names;
    for (const auto file : family.files)
      std::ranges::transform(file(), std::back_inserter(names), &Definition::name);
    std::ranges::sort(names);
    kinds.push_back({family.kind, std::move(names)});
  }
  return kinds;
}

}  // namespace tercet::composites
