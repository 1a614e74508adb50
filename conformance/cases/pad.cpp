// Padding in every mode, by amounts that crop, fit, or go round the axis many times.
#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {
namespace {

struct Amounts {
  std::string_view label;
  Dims shape;
  Dims before;
  Dims after;
};

constexpr std::array<std::pair<PadMode, std::string_view>, 4> kModes{{
    {PadMode::Constant, "constant"},
    {PadMode::Reflect, "reflect"},
    {PadMode::Edge, "edge"},
    {PadMode::Wrap, "wrap"},
}};

void add_each_mode(CaseList& list, DataType type, const Amounts& amounts,
                   Spacing spacing = Spacing::Dense) {
  for (const auto& [mode, name] : kModes) {
    std::vector<Input> inputs{{{type, amounts.shape}, any_bits(), spacing}};
    if (mode == PadMode::Constant) inputs.push_back({{type, {}}, any_bits()});
    list.add(Pad{amounts.before, amounts.after, mode}, fmt::format("{}_{}", name, amounts.label),
             std::move(inputs));
  }
}

void add_constant_edges(CaseList& list) {
  const auto add = [&](const Amounts& amounts) {
    list.add(Pad{amounts.before, amounts.after}, amounts.label,
             {{{DataType::Float, amounts.shape}, any_bits()}});
  };
  add({"of_nothing", {0, 3}, {1, 1}, {2, 0}});
  add({"cropped_past_the_end", {2, 3}, {0, -5}, {0, 6}});
  add({"scalar", {}, {}, {}});
}

}  // namespace

void add_pad_cases(CaseList& list) {
  for (const DataType type : kAllTypes.members())
    add_each_mode(list, type, {"uneven", {5, 19}, {1, 3}, {2, 0}});

  const std::vector<Amounts> shapes{
      {"image", {2, 3, 61, 67}, {0, 0, 2, 2}, {0, 0, 2, 2}},
      {"cropping", {7, 9}, {-2, 3}, {4, -5}},
      {"only_cropping", {7, 9}, {-2, 0}, {-1, -5}},
      {"many_times_round", {3, 4}, {7, 29}, {11, 18}},
      {"whole_laps", {4, 5}, {3, 5}, {4, 10}},
      {"short_axes", {1, 2}, {3, 5}, {2, 4}},
      {"to_nothing", {3, 4}, {-1, 2}, {-2, 2}},
      {"rank_8", {2, 2, 2, 2, 2, 2, 2, 3}, {0, 1, 0, 0, 0, 0, 0, 13}, {0, 1, 0, 0, 0, 0, 0, 13}},
  };
  for (const DataType type : {DataType::Uint8, DataType::Float}) {
    for (const Amounts& amounts : shapes) add_each_mode(list, type, amounts);
  }
  for (const Spacing spacing : kViewSpacings)
    add_each_mode(list, DataType::Float16, {label_of(spacing), {3, 4, 5}, {1, 0, 2}, {0, 1, 2}},
                  spacing);
  add_constant_edges(list);
}

}  // namespace tercet::conformance
