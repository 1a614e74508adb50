#include "neon/strings/string_map.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "core/base/fail.hpp"
#include "neon/boxes.hpp"
#include "neon/strings/string_casts.hpp"

namespace tercet::neon {
namespace {

constexpr std::int64_t kGrain = 512;

using Operands = std::array<const std::byte*, 3>;
/// Computes element `index` of the output, which lies at `to`.
using ElementFunction = std::function<void(const Operands&, std::byte* to, std::int64_t index)>;

const std::string& text_at(const std::byte* element) {
  return *reinterpret_cast<const std::string*>(element);
}
std::string& text_at(std::byte* element) { return *reinterpret_cast<std::string*>(element); }

// Quoted, and cut between two UTF-8 characters if it is long.
std::string excerpt(std::string_view text) {
  std::size_t length = 40;
  if (text.size() <= length) return quote(text);
  while (length > 0 && (text[length] & 0xC0) == 0x80) --length;
  return quote(text.substr(0, length)) + "...";
}

ElementFunction cast_function(DataType from, DataType type) {
  if (type == DataType::String) {
    return [write = text_writer(from)](const Operands& x, std::byte* to, std::int64_t) {
      text_at(to) = write(x[0]);
    };
  }
  return [read = text_reader(type), type](const Operands& x, std::byte* to, std::int64_t index) {
    if (read(text_at(x[0]), to)) return;
    reject("element {} is {}, but a cast to {} needs {}a number", index, excerpt(text_at(x[0])),
           type, type == DataType::Bool ? "true, false or " : "");
  };
}

ElementFunction element_function(const Expression& expression) {
  const Instruction& result = expression.instructions().back();
  switch (result.op) {
    case ElementOp::Input:
      return [](const Operands& x, std::byte* to, std::int64_t) { text_at(to) = text_at(x[0]); };
    case ElementOp::Select:
      return [](const Operands& x, std::byte* to, std::int64_t) {
        text_at(to) = text_at(*x[0] != std::byte{0} ? x[1] : x[2]);
      };
    case ElementOp::Cast: return cast_function(expression.type_of(result.operands[0]), result.type);
    default:
      return [if_equal = result.op == ElementOp::Equal](const Operands& x, std::byte* to,
                                                        std::int64_t) {
        *reinterpret_cast<bool*>(to) = (text_at(x[0]) == text_at(x[1])) == if_equal;
      };
  }
}

/// A view, in bytes.
struct Positions {
  explicit Positions(const View& view) : strides(view.strides) {
    const auto size = static_cast<std::int64_t>(size_of(view.type));
    offset = view.offset * size;
    for (std::int64_t& stride : strides) stride *= size;
  }

  std::byte* address(const BufferPtr& buffer, const Dims& index) const {
    return buffer->host_data() + (offset + offset_of(index, strides));
  }

  Dims strides;
  std::int64_t offset;
};

class StringKernel final : public DeviceKernel {
 public:
  StringKernel(std::string name, const Expression& expression, const KernelSpec& spec)
      : DeviceKernel({.name = std::move(name),
                      .items = spec.output.size(),
                      .grain = kGrain,
                      .is_parallelisable = true}),
        function_(element_function(expression)),
        shape_(spec.output.shape),
        output_(spec.output) {
    const std::span<const Instruction> instructions = expression.instructions();
    const Instruction& result = instructions.back();
    const auto add_source = [&](const Instruction& input) {
      sources_.push_back({input.immediate, Positions(spec.inputs[input.immediate])});
    };
    if (result.operand_count == 0) add_source(result);
    for (int k = 0; k < result.operand_count; ++k) add_source(instructions[result.operands[k]]);
  }

  void run(const Bindings& bindings, Window window,
           std::span<std::byte> /*scratch*/) const override {
    const Dims one_element = Dims::filled(shape_.size(), 1);
    while (window.size() > 0) {
      for_each_tile(leading_box(shape_, window), one_element,
                    [&](const Box& element) { compute(bindings, element.start, window.begin++); });
    }
  }

 private:
  struct Source {
    std::size_t input;
    Positions positions;
  };

  void compute(const Bindings& bindings, const Dims& position, std::int64_t index) const {
    Operands operands{};
    std::ranges::transform(sources_, operands.begin(), [&](const Source& source) {
      return source.positions.address(bindings.inputs[source.input], position);
    });
    function_(operands, output_.address(bindings.output, position), index);
  }

  ElementFunction function_;
  Dims shape_;
  Positions output_;
  std::vector<Source> sources_;  // One for each operand.
};

}  // namespace

bool has_strings(const Expression& expression) {
  return std::ranges::count(expression.instructions(), DataType::String, &Instruction::type) > 0;
}

Status supports_string_map(const Expression& expression) {
  const std::span<const Instruction> all = expression.instructions();
  const auto is_input = [](const Instruction& one) { return one.op == ElementOp::Input; };
  if (all.back().op != ElementOp::Constant && std::all_of(all.begin(), all.end() - 1, is_input)) {
    return {};
  }
  return {ErrorCode::Unsupported,
          fmt::format("cpu: a kernel on strings takes one operator and no constant, unlike {}",
                      expression.name())};
}

Routine prepare_string_map(std::string name, const Expression& expression, const KernelSpec& spec) {
  Routine routine;
  routine.kernels.push_back(std::make_unique<StringKernel>(std::move(name), expression, spec));
  return routine;
}

}  // namespace tercet::neon
