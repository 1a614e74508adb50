// Values for every cast, and for every operator of the table on every type that is not complex.
#include <numbers>

#include "conformance/cases/case_list.hpp"
#include "conformance/cases/number_texts.hpp"
#include "conformance/cases/special_values.hpp"
#include "core/kernels/element_op.hpp"
#include "tercet/kernel.hpp"

namespace tercet::conformance {
namespace {

// The most elements that a kernel is expected to handle in one step.
constexpr std::int64_t kLanes = 64;
constexpr std::int64_t kRandomCount = 4099;
constexpr std::int64_t kDenseRandomCount = 30011;
// Where the reference computes in long double or reads text, which an emulator does slowly.
constexpr std::int64_t kSparseRandomCount = 1031;

// Adds cases of one operator on vectors of one type. They share an output spacing, and so a shader;
// neighbours in the operator x type matrix take aligned and unaligned outputs in turn.
class VectorCases {
 public:
  VectorCases(CaseList& list, const Operator& op, DataType type, int row)
      : list_(list),
        op_(op),
        type_(type),
        spacing_((row + static_cast<int>(type)) % 2 == 0 ? Spacing::Dense : Spacing::Offset) {}

  void add(std::string_view label, std::int64_t size, const std::vector<Fill>& fills) const {
    std::vector<Input> inputs;
    inputs.reserve(fills.size());
    for (const Fill& fill : fills) inputs.push_back({{type_, {size}}, fill});
    list_.add(op_, label, std::move(inputs), spacing_);
  }

  /// The size that holds each bit pattern of a narrow type, and a tail.
  std::int64_t every_value_size() const { return (std::int64_t{1} << 8 * size_of(type_)) + 3; }

 private:
  CaseList& list_;
  Operator op_;
  DataType type_;
  Spacing spacing_;
};

Bits huge_angle(DataType type, Random& random) {
  const Bits first = from_real(type, 128);
  const Bits sign = random.bits() & format_of(type).sign();
  return sign | (first + random.bits() % (format_of(type).infinity() - first));
}

Bits near_right_angle(DataType type, Random& random) {
  const std::int64_t limit = std::int64_t{2} << random.below(24);
  return from_real(type, static_cast<double>(random.below(limit)) * (std::numbers::pi / 2));
}

Bits near_one(DataType type, Random& random) {
  const std::int64_t reach = std::int64_t{2} << random.below(21);
  const Bits one = from_real(type, random.one_in(2) ? 1 : -1);
  return one + random.below(2 * reach) - reach;
}

void add_function_cases(const VectorCases& cases, ElementOp op, DataType type) {
  const std::vector<Bits> edges = function_edges(type);
  const bool is_float32 = type == DataType::Float;
  const std::int64_t count = is_float32 ? kRandomCount : kSparseRandomCount;
  const std::int64_t angles = is_float32 ? kDenseRandomCount : kSparseRandomCount;
  cases.add("edges", std::ssize(edges), {cycle(edges)});
  cases.add("near_one", count, {each(near_one)});
  cases.add("unit_interval", count, {between(-1, 1)});
  if (op == ElementOp::Sin || op == ElementOp::Cos || op == ElementOp::Tan) {
    cases.add("huge_angles", angles, {each(huge_angle)});
    cases.add("near_right_angles", angles, {each(near_right_angle)});
  }
}

void add_unary_cases(const VectorCases& cases, ElementOp op, DataType type) {
  const std::vector<Bits> specials = special_values(type);
  if (size_of(type) <= 2) {
    cases.add("every_value", cases.every_value_size(), {counting()});
  } else {
    const std::int64_t count = type == DataType::Float    ? kDenseRandomCount
                               : type == DataType::Double ? kSparseRandomCount
                                                          : kRandomCount;
    cases.add("any_bits", count, {any_bits()});
    cases.add("any_magnitude", count, {any_magnitude()});
  }
  cases.add("specials_in_every_lane", std::ssize(specials) * kLanes + 1, {cycle(specials)});
  if (!kFloats.contains(type)) return;
  if (size_of(type) >= 4) add_function_cases(cases, op, type);
  // The elementary functions of float64 are scalar code, without lanes.
  if (type == DataType::Double && row_of(op).ulps.cpu != 0) return;

  // One odd lane must neither be missed by a fast path, nor spoil its neighbours.
  const FloatFormat format = format_of(type);
  const std::vector<Bits> loners{format.quiet_nan(), format.infinity(), format.infinity() - 1,
                                 format.sign(), 1};
  const Fill ordinary = op == ElementOp::Acosh ? between(1, 4) : between(0.01, 0.9);
  cases.add("lone_special_in_every_lane", std::ssize(loners) * kLanes * (kLanes + 1),
            {sprinkled(ordinary, loners, kLanes + 1)});
}

void add_text_pairs(const VectorCases& cases) {
  using namespace std::string_literals;
  const std::string long_text(100, 'x');
  const std::vector texts{
      ""s,  "a"s,   "A"s,   "a "s,       "a\0"s,          "a\0b"s,        "a\0c"s,
      "1"s, "1.0"s, "nan"s, "\xC3\xA9"s, long_text + "y", long_text + "z"};
  const std::int64_t count = std::ssize(texts);
  cases.add("special_pairs", count * count, {cycle_texts(texts, count), cycle_texts(texts)});
}

// Whole numbers from `low` up to `high`, times `unit`.
Fill multiples(std::int64_t low, std::int64_t high, double unit = 1) {
  return each([=](DataType type, Random& random) {
    return from_real(type, static_cast<double>(low + random.below(high - low)) * unit);
  });
}

// Random operands seldom have a finite power, a tie for a quotient, or a count within the width.
void add_telling_pairs(const VectorCases& cases, ElementOp op, DataType type) {
  using enum ElementOp;
  const std::int64_t count = type == DataType::Double ? kSparseRandomCount : kRandomCount;
  if (kIntegers.contains(type)) {
    if (op == Power || op == ShiftLeft || op == ShiftRight)
      cases.add("small_counts", count, {any_magnitude(), multiples(-3, 70)});
  } else if (op == Power) {
    cases.add("whole_results", count, {multiples(-40, 40), multiples(-2, 25)});
    cases.add("roots", count, {multiples(0, 300), multiples(-4, 16, 0.25)});
    cases.add("whole_range", count, {between(0.6, 1.5), between(-300, 300)});
    if (type == DataType::Float)
      cases.add("near_one", count, {each(near_one), multiples(-1000, 1000, 4099)});
  } else if (op == Fmod || op == Modulo || op == DivideRounded) {
    cases.add("near_whole_and_half_quotients", count,
              {multiples(-2000, 2000, 0.05), multiples(-9, 9, 0.1)});
  }
}

void add_binary_cases(const VectorCases& cases, ElementOp op, DataType type) {
  if (type == DataType::String) return add_text_pairs(cases);
  if (size_of(type) == 1) {
    std::vector<Bits> bytes(256);
    for (Bits byte = 0; byte < bytes.size(); ++byte) bytes[byte] = byte;
    cases.add("every_pair", 256 * 256 + 3, {cycle(bytes, 256), counting()});
    return;
  }
  const std::vector<Bits> specials = special_values(type);
  const std::int64_t count = std::ssize(specials);
  cases.add("special_pairs", count * count, {cycle(specials, count), cycle(specials)});
  cases.add("any_bits", kRandomCount, {any_bits(), any_bits()});
  cases.add("any_magnitude", kRandomCount, {any_magnitude(), any_magnitude()});
  add_telling_pairs(cases, op, type);
}

void add_cast_cases(CaseList& list, DataType from, DataType to) {
  const VectorCases cases(list, Cast{to}, from, static_cast<int>(to));
  const auto label = [&](std::string_view values) { return fmt::format("to_{}_{}", to, values); };
  if (from == DataType::String) {
    const std::vector<std::string> edges = edge_texts(to);
    cases.add(label("edges"), std::ssize(edges), {cycle_texts(edges)});
    cases.add(label("any_decimals"), kSparseRandomCount, {any_decimals()});
    return;
  }
  if (size_of(from) <= (to == DataType::String ? 1U : 2U)) {
    cases.add(label("every_value"), cases.every_value_size(), {counting()});
    return;
  }
  // The count is odd, so each edge is a real part once and an imaginary part once.
  const std::vector<Bits> edges = cast_edges(real_type_of(from), real_type_of(to));
  const std::int64_t count = to == DataType::String ? kSparseRandomCount : kRandomCount;
  cases.add(label("edges"), std::ssize(edges), {cycle(edges)});
  cases.add(label("any_bits"), count, {any_bits()});
  cases.add(label("any_magnitude"), count, {any_magnitude()});
}

// Large, aligned and without a tail, for which a GPU has a program of its own.
void add_dense_cases(CaseList& list) {
  const auto input = [](DataType type) { return Input{{type, {4096 + 48}}, any_magnitude()}; };
  for (const ElementOpRow& row : element_ops()) {
    if (!row.types.contains(DataType::Float)) continue;
    list.add(row.descriptor(), "dense", std::vector(row.arity(), input(DataType::Float)),
             Spacing::Dense);
  }
  for (const DataType type : kEachWidth) {
    list.add(Select{}, "dense", {input(DataType::Bool), input(type), input(type)}, Spacing::Dense);
    list.add(Binary{BinaryOp::Subtract}, "dense_in_place", {input(type), input(type)},
             Spacing::InPlace);
    for (const DataType to : kEachWidth)
      list.add(Cast{to}, fmt::format("to_{}_dense", to), {input(type)}, Spacing::Dense);
  }
}

}  // namespace

void add_elementwise_cases(CaseList& list) {
  add_dense_cases(list);
  for (const ElementOpRow& row : element_ops()) {
    for (const DataType type : row.types.members()) {
      if (kComplex.contains(type)) continue;
      const VectorCases cases(list, row.descriptor(), type, static_cast<int>(row.op));
      if (row.arity() == 1) {
        add_unary_cases(cases, row.op, type);
      } else {
        add_binary_cases(cases, row.op, type);
      }
    }
  }
  for (const DataType from : kClassicTypes.members()) {
    for (const DataType to : kClassicTypes.members()) {
      if (validate(Cast{to}, {{from, {1}}})) add_cast_cases(list, from, to);
    }
  }
}

}  // namespace tercet::conformance
