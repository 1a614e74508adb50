#include "conformance/cases/case_list.hpp"

#include "tercet/kernel.hpp"

namespace tercet::conformance {

void CaseList::add(const Operator& op, std::string_view label, std::vector<Input> inputs,
                   Layout output_layout) {
  Case added{{}, op, std::move(inputs), output_layout};
  added.name = fmt::format("{}/{}/{}", name_of(op), added.type(), label);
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

std::string_view label_of(Layout layout) {
  switch (layout) {
    case Layout::Dense: return "dense";
    case Layout::Offset: return "offset";
    case Layout::Padded: return "padded";
    case Layout::Strided: return "strided";
    case Layout::Reversed: return "reversed";
    case Layout::Transposed: return "transposed";
    case Layout::ChannelsLast: return "channels_last";
    case Layout::Broadcast: return "broadcast";
    case Layout::InPlace: return "in_place";
  }
  reject("Layout has no value {}", static_cast<int>(layout));
}

}  // namespace tercet::conformance
