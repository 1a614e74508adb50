#include "core/kernels/element_op.hpp"

#include <array>
#include <optional>

#include "core/base/fail.hpp"

namespace tercet {
namespace {

// The rows by the values of one enum, which `key_of` gives for those that have one.
template <class Enum>
class RowIndex {
 public:
  template <class KeyOf>
  RowIndex(std::string_view enum_name, const KeyOf& key_of) : enum_name_(enum_name) {
    for (const ElementOpRow& row : element_ops()) {
      if (const std::optional<Enum> key = key_of(row)) rows_.at(static_cast<int>(*key)) = &row;
    }
  }

  const ElementOpRow& operator[](Enum value) const {
    const auto number = static_cast<std::size_t>(value);
    if (number >= rows_.size() || rows_[number] == nullptr)
      reject("{} has no value {}", enum_name_, static_cast<int>(value));
    return *rows_[number];
  }

 private:
  std::string_view enum_name_;
  std::array<const ElementOpRow*, static_cast<std::size_t>(ElementOp::Input)> rows_{};
};

template <class Enum>
const ElementOpRow& row_by_choice(Enum value, std::string_view enum_name) {
  static const RowIndex<Enum> rows(enum_name, [](const ElementOpRow& row) {
    const auto* choice = std::get_if<Enum>(&row.choice);
    return choice == nullptr ? std::nullopt : std::optional(*choice);
  });
  return rows[value];
}

}  // namespace

Operator ElementOpRow::descriptor() const {
  if (const auto* unary = std::get_if<UnaryOp>(&choice)) return Unary{*unary};
  if (const auto* binary = std::get_if<BinaryOp>(&choice)) return Binary{*binary};
  return Activation{std::get<ActivationOp>(choice)};
}

const ElementOpRow& row_of(ElementOp op) {
  static const RowIndex<ElementOp> rows("the table",
                                        [](const ElementOpRow& row) { return row.op; });
  return rows[op];
}
const ElementOpRow& row_of(UnaryOp op) { return row_by_choice(op, "UnaryOp"); }
const ElementOpRow& row_of(ActivationOp op) { return row_by_choice(op, "ActivationOp"); }
const ElementOpRow& row_of(BinaryOp op) { return row_by_choice(op, "BinaryOp"); }

}  // namespace tercet
