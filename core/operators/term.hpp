// Writing an Expression as a formula.
#pragma once

#include <limits>

#include "core/kernels/expression.hpp"

namespace tercet::operators {

/// A value of an Expression, with the operators that let a formula read as one.
struct Term {
  DataType type() const { return expression->type_of(value); }
  Term bits(std::uint64_t constant) const {
    return {expression, expression->constant(type(), constant)};
  }
  Term number(double constant) const { return bits(element_bits(type(), constant)); }
  Term as(DataType to) const { return {expression, expression->cast(value, to)}; }
  Term reinterpreted(DataType to) const { return {expression, expression->reinterpret(value, to)}; }
  /// Of a bool.
  Term picks(Term if_true, Term if_false) const {
    return {expression, expression->select(value, if_true.value, if_false.value)};
  }
  Term apply(ElementOp op) const { return {expression, expression->unary(op, value)}; }
  Term apply(ElementOp op, Term b) const {
    return {expression, expression->binary(op, value, b.value)};
  }
  Term apply(ElementOp op, double b) const { return apply(op, number(b)); }

  Term operator+(auto b) const { return apply(ElementOp::Add, b); }
  Term operator-(auto b) const { return apply(ElementOp::Subtract, b); }
  Term operator*(auto b) const { return apply(ElementOp::Multiply, b); }
  Term operator/(auto b) const { return apply(ElementOp::Divide, b); }
  Term operator<(double b) const { return apply(ElementOp::Less, b); }
  Term operator>(double b) const { return apply(ElementOp::Greater, b); }
  Term operator&(std::uint64_t mask) const { return apply(ElementOp::BitwiseAnd, bits(mask)); }
  Term operator<<(int count) const { return apply(ElementOp::ShiftLeft, bits(count)); }
  Term operator>>(int count) const { return apply(ElementOp::ShiftRight, bits(count)); }
  Term at_least(auto b) const { return apply(ElementOp::Maximum, b); }
  Term at_most(double b) const { return apply(ElementOp::Minimum, b); }
  Term times(double b) const { return b == 1 ? *this : *this * b; }

  double largest_finite() const {
    return type() == DataType::Float ? std::numeric_limits<float>::max()
                                     : std::numeric_limits<double>::max();
  }

  Expression* expression;
  int value;
};

/// `x` is float32 or float64.
Term activated(const Activation& op, Term x);

}  // namespace tercet::operators
