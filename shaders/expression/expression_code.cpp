// Each instruction becomes a variable that holds the zero-extended bits of its result: a uint4 for
// complex128, a uint2 for the 64-bit types, otherwise a uint. So every result is rounded to its
// type, and none is contracted.
#include "shaders/expression/expression_code.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"

namespace tercet::shaders {
namespace {

using enum ElementOp;

struct Value {
  DataType type = DataType::Undefined;
  std::string code;
  std::optional<std::uint64_t> constant{};  // Its bits.
};

bool is_quad(DataType type) { return size_of(type) == 16; }
bool is_wide(DataType type) { return size_of(type) == 8; }
bool is_signed(DataType type) { return kSignedIntegers.contains(type); }
int unused_bits(DataType type) { return 32 - 8 * static_cast<int>(size_of(type)); }

std::string constant_name(std::string_view function, std::size_t instruction) {
  return fmt::format("{}_constant{}", function, instruction);
}

std::string truth(std::string_view condition) { return fmt::format("({}) ? 1u : 0u", condition); }

std::string wrapped(std::string_view word, DataType type) {
  if (unused_bits(type) == 0) return std::string(word);
  return fmt::format("({}) & {:#x}u", word, 0xFFFFFFFFU >> unused_bits(type));
}

std::string format_of(DataType type) { return fmt::format("FORMAT_{}", float_suffix(type)); }

[[noreturn]] void unsupported(ElementOp op, DataType type) {
  fail(ErrorCode::Unsupported, "{} of {} has no GPU code", row_of(op).name, type);
}

// Writes the code of one instruction at a time, and collects the files that it needs.
class InstructionWriter {
 public:
  std::string operation(ElementOp op, const Value& a, const Value& b) {
    if (kFloats.contains(a.type)) return float_operation(op, a, b);
    need(op == Power ? "expression/integer_powers" : "expression/integers");
    if (op == And || op == BitwiseAnd) return a.code + " & " + b.code;
    if (op == Or || op == BitwiseOr) return a.code + " | " + b.code;
    if (op == Xor || op == BitwiseXor) return a.code + " ^ " + b.code;
    return is_wide(a.type) ? wide_operation(op, a, b) : word_operation(op, a, b);
  }

  std::string cast(const Value& x, DataType to) {
    if (kFloats.contains(x.type)) return cast_float(x, to);
    need("expression/integers");
    if (to == DataType::Bool) return truth(fmt::format("!is_zero_64({})", as_wide(x)));
    if (is_wide(to)) return as_wide(x);
    if (kIntegers.contains(to)) return wrapped(as_wide(x) + ".x", to);
    if (size_of(x.type) <= 2) return narrowed(fmt::format("to_float({})", as_number(x)), to);
    need("expression/casts");
    if (x.type == DataType::Int32 && to == DataType::Float)
      return fmt::format("i32_to_f32({})", x.code);
    return fmt::format("{}64_to_float({}, {})", is_signed(x.type) ? 'i' : 'u', as_wide(x),
                       format_of(to));
  }

  std::string includes() const {
    std::string text;
    for (const std::string& line : includes_) text += line;
    return text;
  }

 private:
  void need(std::string_view file, std::string_view arguments = {}) {
    includes_.insert(fmt::format("#include \"{}.shader\"{}\n", file, arguments));
  }

  // An int or a uint with the value of an integer of up to 32 bits.
  static std::string as_number(const Value& x) {
    return is_signed(x.type) ? fmt::format("sign_extend({}, {}u)", x.code, unused_bits(x.type))
                             : x.code;
  }

  static std::string as_wide(const Value& x) {
    if (is_wide(x.type)) return x.code;
    return is_signed(x.type) ? fmt::format("from_i32({})", as_number(x))
                             : fmt::format("make_uint2({}, 0u)", x.code);
  }

  std::string as_float(const Value& x) {
    need("elements/floats");
    return fmt::format("from_{}({})", float_suffix(x.type), x.code);
  }

  std::string narrowed(std::string_view number, DataType type) {
    need("elements/floats");
    return fmt::format("to_{}(c, {})", float_suffix(type), number);
  }

  std::string float_operation(ElementOp op, const Value& a, const Value& b) {
    const std::string format = format_of(a.type);
    const auto on_bits = [&](std::string_view name) {
      need("expression/float_order");
      const std::string operands = b.code.empty() ? a.code : a.code + ", " + b.code;
      return fmt::format("float_{}({}, {})", name, operands, format);
    };
    switch (op) {
      case Minimum:
      case Maximum:
        if (is_plain_bound(op, b)) return bounded(op, a, b);
        if (is_plain_bound(op, a)) return bounded(op, b, a);
        if (a.type != DataType::Float) return on_bits(row_of(op).name);
        need("expression/float_extremes");
        return fmt::format("{}_f32({}, {})", row_of(op).name, a.code, b.code);
      case Abs:
      case Sign: return on_bits(row_of(op).name);
      case Neg: return fmt::format("{} ^ {:#x}u", a.code, 0x80000000U >> unused_bits(a.type));
      case IsInf: return truth(on_bits("is_inf"));
      case IsNaN: return truth(on_bits("is_nan"));
      case Equal: return truth(on_bits("equal"));
      case NotEqual: return truth("!" + on_bits("equal"));
      case Less: return truth(on_bits("less"));
      case LessEqual: return truth(on_bits("less") + " || " + on_bits("equal"));
      case DivideRounded: return divide_rounded(a, b);
      default: return through_float32(op, a, b);
    }
  }

  // A constant that every equal value may be replaced by: not NaN, nor the zero that loses a tie.
  static bool is_plain_bound(ElementOp op, const Value& x) {
    if (!x.constant) return false;
    const std::uint64_t sign = element_bits(x.type, -0.0);
    return (*x.constant & ~sign) <= element_bits(x.type, INFINITY) &&
           *x.constant != (op == Maximum ? sign : 0);
  }

  // ReLU and clipping.
  std::string bounded(ElementOp op, const Value& x, const Value& bound) {
    need("expression/float_extremes");
    return fmt::format("{}({}, {}, {}, {}, {})", op == Maximum ? "AT_LEAST" : "AT_MOST", x.code,
                       bound.code, as_float(x), as_float(bound), format_of(x.type));
  }

  std::string divide_rounded(const Value& a, const Value& b) {
    need("math/divide_rounded");
    const std::string both = fmt::format("({}, {})", as_float(a), as_float(b));
    if (a.type == DataType::Float) return narrowed("divide_rounded_f32" + both, a.type);
    return through_float32(Round, {a.type, narrowed("divide_exactly_f32" + both, a.type)}, {});
  }

  // Float32 has over twice the precision of a half, so rounding twice leaves exact operators exact.
  std::string through_float32(ElementOp op, const Value& a, const Value& b) {
    const std::string_view name = row_of(op).name;
    if (op == Add || op == Subtract || op == Multiply) {
      need("expression/float_arithmetic");
    } else if (op == Ceil || op == Floor || op == Round) {
      need("expression/float_to_whole",
           fmt::format(" name={} builtin={}", name, op == Round ? "rint" : name));
    } else if (row_of(op).ulps.gpu > 0 || op == Fmod) {
      need(fmt::format("math/{}", name));
    } else {
      unsupported(op, a.type);
    }
    const std::string operands = b.code.empty() ? as_float(a) : as_float(a) + ", " + as_float(b);
    return narrowed(fmt::format("{}_f32({})", name, operands), a.type);
  }

  static std::string word_operation(ElementOp op, const Value& a, const Value& b) {
    const char sign = is_signed(a.type) ? 'i' : 'u';
    const std::string x = as_number(a);
    const std::string y = as_number(b);
    const auto infix = [&](std::string_view symbol) {
      return fmt::format("{} {} {}", a.code, symbol, b.code);
    };
    switch (op) {
      case Abs: return fmt::format("abs_32({})", x);
      case Neg: return wrapped("0u - " + a.code, a.type);
      case Not: return a.code + " ^ 1u";
      case Sign:
        if (!is_signed(a.type)) return truth(a.code + " != 0u");
        return wrapped(fmt::format("to_uint(clamp({}, -1, 1))", x), a.type);
      case Add: return wrapped(infix("+"), a.type);
      case Subtract: return wrapped(infix("-"), a.type);
      case Multiply: return wrapped(infix("*"), a.type);
      case Divide: return wrapped(fmt::format("divide_{}32({}, {})", sign, x, y), a.type);
      case Minimum: return fmt::format("{} < {} ? {} : {}", x, y, a.code, b.code);
      case Maximum: return fmt::format("{} < {} ? {} : {}", x, y, b.code, a.code);
      case Equal: return truth(infix("=="));
      case NotEqual: return truth(infix("!="));
      case Less: return truth(x + " < " + y);
      case LessEqual: return truth(x + " <= " + y);
      case Power: return wrapped(fmt::format("pow_{}32({}, {})", sign, x, y), a.type);
      case ShiftLeft: return wrapped(fmt::format("shift_left_u32({}, {})", a.code, b.code), a.type);
      case ShiftRight:
        return wrapped(fmt::format("shift_right_{}32({}, {})", sign, x, b.code), a.type);
      default: unsupported(op, a.type);
    }
  }

  static std::string wide_operation(ElementOp op, const Value& a, const Value& b) {
    const char sign = is_signed(a.type) ? 'i' : 'u';
    const std::string both = fmt::format("({}, {})", a.code, b.code);
    const std::string less = fmt::format("less_{}64{}", sign, both);
    switch (op) {
      case Abs: return fmt::format("abs_64({})", a.code);
      case Neg: return fmt::format("negate_64({})", a.code);
      case Sign:
        if (is_signed(a.type)) return fmt::format("sign_i64({})", a.code);
        return fmt::format("from_i32(is_zero_64({}) ? 0 : 1)", a.code);
      case Add: return "add_64" + both;
      case Subtract: return "subtract_64" + both;
      case Multiply: return "multiply_64" + both;
      case Divide: return fmt::format("divide_{}64{}", sign, both);
      case Minimum: return fmt::format("{} ? {} : {}", less, a.code, b.code);
      case Maximum: return fmt::format("{} ? {} : {}", less, b.code, a.code);
      case Equal: return truth("equal_64" + both);
      case NotEqual: return truth("!equal_64" + both);
      case Less: return truth(less);
      case LessEqual: return truth(less + " || equal_64" + both);
      case Power: return fmt::format("pow_{}64{}", sign, both);
      case ShiftLeft: return "shift_left_u64" + both;
      case ShiftRight: return fmt::format("shift_right_{}64{}", sign, both);
      default: unsupported(op, a.type);
    }
  }

  std::string cast_float(const Value& x, DataType to) {
    if (kFloats.contains(to)) return narrowed(as_float(x), to);
    need("expression/casts");
    if (to == DataType::Bool) {
      return truth(fmt::format("float_abs({}, {}) != 0u", x.code, format_of(x.type)));
    }
    const char sign = is_signed(to) ? 'i' : 'u';
    if (size_of(to) >= 4)
      return fmt::format("float_to_{}{}({})", sign, 8 * size_of(to), as_float(x));
    const int highest =
        static_cast<int>(0xFFFFFFFFU >> (unused_bits(to) + (is_signed(to) ? 1 : 0)));
    const int lowest = is_signed(to) ? -highest - 1 : 0;
    return wrapped(fmt::format("float_to_narrow({}, {}.0f, {}.0f)", as_float(x), lowest, highest),
                   to);
  }

  std::set<std::string> includes_;
};

// How an element is passed to the function, and returned.
std::string_view element_type(DataType type) { return is_quad(type) ? "uint4" : "uint2"; }

bool is_one_word(DataType type) { return size_of(type) <= 4; }

std::string unpacked(const std::string& element, DataType type) {
  if (type == DataType::Bool) return fmt::format("min({}.x, 1u)", element);
  return is_one_word(type) ? element + ".x" : element;
}

std::string packed(const Value& x) {
  return is_one_word(x.type) ? fmt::format("make_uint2({}, 0u)", x.code) : x.code;
}

// The parameter has 64 bits, which for complex128 are those of the real part.
std::string constant_code(const std::string& name, DataType type) {
  if (is_quad(type)) return fmt::format("make_uint4({0}(c).x, {0}(c).y, 0u, 0u)", name);
  return unpacked(name + "(c)", type);
}

bool is_one(const Instruction& instruction) {
  return instruction.op == Constant && instruction.immediate == element_bits(instruction.type, 1.0);
}

std::string argument_list(const Expression& expression) {
  std::string arguments;
  for (const int number : inputs_read(expression)) {
    const auto reads_it = [&](const Instruction& instruction) {
      return instruction.op == Input && static_cast<int>(instruction.immediate) == number;
    };
    const std::span<const Instruction> all = expression.instructions();
    const DataType type = std::find_if(all.begin(), all.end(), reads_it)->type;
    arguments += fmt::format(", {} input{}", element_type(type), number);
  }
  return arguments;
}

}  // namespace

std::vector<int> inputs_read(const Expression& expression) {
  std::vector<int> numbers;
  for (const Instruction& instruction : expression.instructions()) {
    if (instruction.op != Input) continue;
    const auto number = static_cast<int>(instruction.immediate);
    if (std::count(numbers.begin(), numbers.end(), number) == 0) numbers.push_back(number);
  }
  return numbers;
}

std::string expression_code(const Expression& expression, std::string_view function) {
  InstructionWriter writer;
  std::vector<Value> values;
  std::string body;
  for (const Instruction& instruction : expression.instructions()) {
    const auto operand = [&](int k) {
      return k < instruction.operand_count ? values[instruction.operands[k]] : Value{};
    };
    const auto code = [&] {
      const DataType type = instruction.type;
      switch (instruction.op) {
        case Input: return unpacked(fmt::format("input{}", instruction.immediate), type);
        case Constant: return constant_code(constant_name(function, values.size()), type);
        case ElementOp::Cast: return writer.cast(operand(0), type);
        case Reinterpret: return operand(0).code;
        case ElementOp::Select:
          return fmt::format("{} != 0u ? {} : {}", operand(0).code, operand(1).code,
                             operand(2).code);
        case DivideRounded:  // Requantising divides by 1, once the scale is in the product's.
          if (is_one(expression.instructions()[instruction.operands[1]]))
            return writer.operation(Round, operand(0), {});
          [[fallthrough]];
        default: return writer.operation(instruction.op, operand(0), operand(1));
      }
    };
    body += fmt::format("  {} v{} = {};\n",
                        is_one_word(instruction.type) ? "uint" : element_type(instruction.type),
                        values.size(), code());
    values.push_back({instruction.type, fmt::format("v{}", values.size())});
    if (instruction.op == Constant) values.back().constant = instruction.immediate;
  }

  const Value& result = values.back();
  return fmt::format("{}{} {}(Context c{}) {{\n{}  return {};\n}}\n", writer.includes(),
                     element_type(result.type), function, argument_list(expression), body,
                     packed(result));
}

void add_constants(Parameters& parameters, const Expression& expression,
                   std::string_view function) {
  const std::span<const Instruction> instructions = expression.instructions();
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    if (instructions[i].op != Constant) continue;
    parameters.add_pair(constant_name(function, i), instructions[i].immediate);
  }
}

std::string_view float_suffix(DataType type) {
  return type == DataType::Float ? "f32" : type == DataType::Float16 ? "f16" : "bf16";
}

}  // namespace tercet::shaders
