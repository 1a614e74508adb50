// What a compiled stage's extents come to in one request.
#pragma once

#include <cstdint>
#include <vector>

#include "core/extents/symbol_table.hpp"
#include "core/extents/symbolic_view.hpp"

namespace tercet {

class ExtentValues {
 public:
  /// Those of the example.
  ExtentValues() = default;
  /// None is known yet.
  explicit ExtentValues(const SymbolTable& table) : table_(&table), values_(table.size()) {}

  /// Gives a symbol its value. A fixed extent keeps its own.
  void set(Extent symbol, std::int64_t value) {
    if (!symbol.is_fixed()) values_[symbol.formula()->number] = value;
  }

  /// Goes on until so many formulas have values. False if a guard fails or a formula has no value,
  /// and then the stage does not serve the request.
  [[nodiscard]] bool evaluate_first(int count);

  std::int64_t operator()(Extent extent) const {
    return extent.is_fixed() || table_ == nullptr ? extent.example()
                                                  : values_[extent.formula()->number];
  }
  Dims operator()(const Shape& shape) const;
  TensorInfo operator()(const SymbolicInfo& info) const { return {info.type, (*this)(info.shape)}; }
  View operator()(const SymbolicView& view) const {
    return {view.type, (*this)(view.shape), (*this)(view.strides), (*this)(view.offset)};
  }
  std::vector<View> operator()(std::span<const SymbolicView> views) const;

  friend bool operator==(const ExtentValues&, const ExtentValues&) = default;

 private:
  std::optional<std::int64_t> value_of(const Formula& formula) const;

  const SymbolTable* table_ = nullptr;
  std::vector<std::int64_t> values_;
  int evaluated_ = 0;
};

}  // namespace tercet
