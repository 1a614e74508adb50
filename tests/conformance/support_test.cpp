// What each back end computes by itself: it may not shrink, it is cross-checked, and
// docs/support.md says it.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "harness.hpp"
#include "support/every_device.hpp"

namespace tercet::conformance {
namespace {

using testing::TestDevice;

// An operator on inputs of one type.
struct Call {
  Operator op;
  DataType type;
  std::vector<TensorInfo> inputs;

  Status on(const Device& device) const { return validate_on(device, op, inputs); }
};

// A row of a table: the name of an operator or of a cast's source, and a call for each type.
struct Row {
  std::string name;
  std::vector<Call> calls{};
};

// The first case of each operator lends its shapes.
std::vector<Row> operator_rows() {
  std::vector<Row> rows;
  for (const std::string& name : operator_names()) {
    const Case& model = *std::find_if(all_cases().begin(), all_cases().end(),
                                      [&](const Case& each) { return name_of(each.op) == name; });
    if (std::holds_alternative<Cast>(model.op)) continue;
    rows.push_back({name});
    for (const DataType type : kAllTypes.members()) {
      rows.back().calls.push_back({model.op, type, inputs_as(model, type)});
    }
  }
  return rows;
}

std::vector<Row> cast_rows() {
  std::vector<Row> rows;
  for (const DataType from : kAllTypes.members()) {
    rows.push_back({std::string(to_string(from))});
    for (const DataType to : kAllTypes.members()) {
      rows.back().calls.push_back({Cast{to}, from, {{from, {3}}}});
    }
  }
  return rows;
}

std::vector<Call> valid_calls() {
  std::vector<Call> calls;
  for (const std::vector<Row>& rows : {operator_rows(), cast_rows()}) {
    for (const Row& row : rows) calls.insert(calls.end(), row.calls.begin(), row.calls.end());
  }
  std::erase_if(calls, [](const Call& call) { return !validate(call.op, call.inputs); });
  return calls;
}

bool every_gpu_must_take(const Call& call) {
  const auto* cast = std::get_if<Cast>(&call.op);
  const DataType to = cast != nullptr ? cast->to : call.type;
  const std::vector<std::string_view> moves{"cast",      "copy",
                                            "select",    "where",
                                            "concat",    "reshape",
                                            "transpose", "slice",
                                            "expand",    "squeeze",
                                            "unsqueeze", "pad",
                                            "gather",    "gather_elements",
                                            "gather_nd", "scatter_elements",
                                            "scatter_nd"};
  const bool only_moves =
      to == call.type && std::count(moves.begin(), moves.end(), name_of(call.op)) > 0;
  const TypeSet on_gpus = kVectorTypes | kNarrowTypes;
  return only_moves ? call.type != DataType::String
                    : on_gpus.contains(call.type) && on_gpus.contains(to);
}

TEST(Support, TheCpuTakesEveryValidCall) {
  for (const Call& call : valid_calls()) {
    EXPECT_EQ(call.on(Device()).message(), "") << signature(call.op, call.type);
  }
}

TERCET_DEVICE_SUITE(GpuSupport, testing::test_gpus());

TEST_P(GpuSupport, TakesTheVectorTypesAndMovesEveryFixedSize) {
  for (const Call& call : valid_calls()) {
    const Status support = call.on(device());
    if (every_gpu_must_take(call)) {
      EXPECT_EQ(support.message(), "") << signature(call.op, call.type);
    } else if (!support) {
      EXPECT_EQ(support.code(), ErrorCode::Unsupported) << signature(call.op, call.type);
      EXPECT_NE(support.message(), "") << signature(call.op, call.type);
    }
  }
}

#if TERCET_OPENCL && TERCET_VULKAN

const TestDevice kOpenCl{"opencl", "mali-g52"};
const TestDevice kVulkan{"vulkan", "mali-g52"};

constexpr std::string_view kIntroduction = R"(# Operators, types and back ends

A test generates this page from `validate_on()`, with each GPU held to the limits of a Mali-G52.

- **yes**: the CPU, OpenCL and Vulkan each compute it. Both GPU APIs are cross-checked against NEON.
- **CPU**: only the CPU computes it. A call on a GPU's tensors runs on the CPU at full precision, and
  `Device::fallbacks()` or `Session::fallbacks()` gives the reason. Strings always live on the CPU.
- An empty cell is an error on every device.

Columns are types: `f` is float, `bf` bfloat, `i` int, `u` uint and `c` complex, with the width in bits.
The last three are the [narrow types](types.md#narrow-types): floats with a sign, float8_e8m0fnu, and integers.
`blocked_convolution`, `recurrence`, `suppress_overlaps` and the `segment_` operators are internal: others are lowered onto them.
)";

constexpr std::string_view kAboutLayouts =
    "The types are those above. A binary operator's cell is for two tensors of that layout; beside "
    "a\n"
    "number, any that keeps the zeros works. [layouts.md](layouts.md) has the rules.";

std::string cell_of(const Call& call) {
  if (!call.on(Device())) return "";
  const bool on_opencl = call.on(kOpenCl.open()).ok();
  const bool on_vulkan = call.on(kVulkan.open()).ok();
  if (on_opencl && on_vulkan) return "yes";
  return on_opencl ? "CPU, OpenCL" : on_vulkan ? "CPU, Vulkan" : "CPU";
}

// Each row is a name and its cells. Those that say the same share a line.
std::string merged_table(std::string_view corner, const std::vector<std::string_view>& columns,
                         const std::vector<std::pair<std::string, std::string>>& rows) {
  std::vector<std::string> lines;
  std::map<std::string, std::string> names;
  for (const auto& [name, cells] : rows) {
    if (!names.contains(cells)) lines.push_back(cells);
    names[cells] += (names[cells].empty() ? "" : ", ") + name;
  }
  std::string table = fmt::format("| {} |", corner);
  for (const std::string_view column : columns) table += fmt::format(" {} |", column);
  table += "\n|";
  for (std::size_t i = 0; i <= columns.size(); ++i) table += "---|";
  for (const std::string& cells : lines) table += fmt::format("\n| {} |{}", names[cells], cells);
  return table;
}

std::string table_of(std::string_view corner, const std::vector<Row>& rows) {
  using enum DataType;
  const std::vector<std::pair<DataType, std::string_view>> columns{{Float16, "f16"},
                                                                   {BFloat16, "bf16"},
                                                                   {Float, "f32"},
                                                                   {Double, "f64"},
                                                                   {Int8, "i8"},
                                                                   {Int16, "i16"},
                                                                   {Int32, "i32"},
                                                                   {Int64, "i64"},
                                                                   {Uint8, "u8"},
                                                                   {Uint16, "u16"},
                                                                   {Uint32, "u32"},
                                                                   {Uint64, "u64"},
                                                                   {Bool, "bool"},
                                                                   {Complex64, "c64"},
                                                                   {Complex128, "c128"},
                                                                   {String, "string"},
                                                                   {Float8E4M3FN, "f8, f4"},
                                                                   {Float8E8M0, "e8m0"},
                                                                   {Int4, "4 and 2 bits"}};
  const std::vector<DataType> types = kAllTypes.members();
  const auto column_of = [](DataType type) {
    return kSignedNarrowFloats.contains(type) ? Float8E4M3FN
           : kNarrowIntegers.contains(type)   ? Int4
                                              : type;
  };

  std::vector<std::pair<std::string, std::string>> lines;
  for (const Row& row : rows) {
    std::string& cells = lines.emplace_back(row.name, "").second;
    for (const auto& [column, label] : columns) {
      std::set<std::string> alike;
      for (std::size_t i = 0; i < types.size(); ++i) {
        if (column_of(types[i]) == column) alike.insert(cell_of(row.calls[i]));
      }
      cells += fmt::format(" {} |", fmt::join(alike, " or "));
    }
  }
  std::vector<std::string_view> labels(columns.size());
  std::ranges::transform(columns, labels.begin(), [](const auto& column) { return column.second; });
  return merged_table(corner, labels, lines);
}

bool accepts(const TestDevice& gpu, const Case& candidate) {
  return validate_on(gpu.open(), candidate.op, candidate.input_infos()).ok();
}

// A cell is made from a case that both GPU APIs accept, so each "yes" is cross-checked.
std::string layout_table() {
  std::vector<std::string_view> columns;
  for (int number = 1; number < static_cast<int>(Layout::NumOptions); ++number)
    columns.push_back(to_string(static_cast<Layout>(number)));
  std::vector<std::pair<std::string, std::string>> lines;
  for (const std::string& name : operator_names()) {
    std::string cells;
    for (const std::string_view column : columns) {
      const auto found = std::ranges::find_if(all_cases(), [&](const Case& each) {
        return to_string(each.layout) == column && name_of(each.op) == name &&
               accepts(kOpenCl, each) && accepts(kVulkan, each);
      });
      cells +=
          fmt::format(" {} |", found == all_cases().end()
                                   ? ""
                                   : cell_of({found->op, found->type(), found->input_infos()}));
    }
    if (cells.find_first_not_of(" |") != std::string::npos) lines.emplace_back(name, cells);
  }
  return merged_table("Operator", columns, lines);
}

TEST(Support, ThePageIsUpToDate) {
  const std::string page =
      fmt::format("{}\n## Operators\n\n{}\n\n## Casts\n\n{}\n\n## Layouts\n\n{}\n\n{}\n",
                  kIntroduction, table_of("Operator", operator_rows()),
                  table_of("From, to", cast_rows()), kAboutLayouts, layout_table());
  if (options().rewrites_support_page) std::ofstream(options().support_page) << page;
  std::stringstream saved;
  saved << std::ifstream(options().support_page).rdbuf();
  EXPECT_EQ(saved.str(), page) << "To rewrite the page, run: " << options().command
                               << " --gtest_filter=Support.* --rewrite-support-page";
}

TEST(Support, EachYesOnAGpuHasACaseThatIsCrossChecked) {
  for (const TestDevice& gpu : {kOpenCl, kVulkan}) {
    std::set<std::string> cases;
    for (const Case& each : all_cases()) {
      const auto is_empty = [](const Input& input) { return input.info.shape.product() == 0; };
      if (std::any_of(each.inputs.begin(), each.inputs.end(), is_empty)) continue;
      if (each.layout == Layout::Strided && accepts(gpu, each)) {
        cases.insert(signature(each.op, each.type()));
      }
    }
    for (const Call& call : valid_calls()) {
      const std::string name = signature(call.op, call.type);
      EXPECT_TRUE(cases.contains(name) || !call.on(gpu.open())) << name << " on " << gpu;
    }
  }
}

#endif

}  // namespace
}  // namespace tercet::conformance
