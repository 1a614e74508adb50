#include "conformance/cases/case_list.hpp"

#include "tercet/kernel.hpp"

namespace tercet::conformance {

void CaseList::add(const Operator& op, std::string_view label, std::vector<Input> inputs,
                   Spacing output_spacing) {
  add({{}, op, std::move(inputs), output_spacing}, label);
}

void CaseList::add(Case added, std::string_view label) {
  added.name = fmt::format("{}/{}/{}", name_of(added.op), added.type(), label);
  cases_.push_back(std::move(added));
}

std::vector<DataType> accepted_types(const Operator& op, const std::vector<Dims>& shapes) {
  std::vector<DataType> types = kAllTypes.members();
  std::erase_if(types, [&](DataType type) {
    std::vector<TensorInfo> inputs;
    inputs.reserve(shapes.size());
    for (const Dims& shape : shapes) inputs.push_back({type, shape});
    return !validate(op, inputs).ok();
  });
  return types;
}

std::string label_of(const Dims& shape) {
  std::string label;
  for (const std::int64_t extent : shape) label += fmt::format("{}x", extent);
  return shape.empty() ? "scalar" : label.substr(0, label.size() - 1);
}

std::string_view label_of(Spacing spacing) {
  switch (spacing) {
    case Spacing::Dense: return "dense";
    case Spacing::Offset: return "offset";
    case Spacing::Padded: return "padded";
    case Spacing::Strided: return "strided";
    case Spacing::Reversed: return "reversed";
    case Spacing::Transposed: return "transposed";
    case Spacing::ChannelsLast: return "channels_last";
    case Spacing::Broadcast: return "broadcast";
    case Spacing::InPlace: return "in_place";
  }
  reject("Spacing has no value {}", static_cast<int>(spacing));
}

}  // namespace tercet::conformance
