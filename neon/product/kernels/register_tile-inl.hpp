// Sums in registers, and their way to memory through an Epilogue.
//
// A Unit describes one kind of arithmetic on one instruction set. It has a `Vector` of `kLanes`
// sums. If it takes an Epilogue, its `Floats` are a Unit with at_least() and at_most(), which keep
// NaN and order the zeros, and for Finishing::AllSteps with a Rounder.
#pragma once

#include "neon/product/kernels/prelude.hpp"

namespace tercet::neon::product {
// Each instruction set has its own copy.
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

template <class Vector>
TERCET_INLINE Vector load(const std::byte* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof(vector));
  return vector;
}

template <class Vector>
TERCET_INLINE void store(const Vector vector, std::byte* to) {
  std::memcpy(to, &vector, sizeof(vector));
}

/// Gives the start of one row after another.
template <class Byte>
struct EvenRows {
  TERCET_INLINE Byte* next() {
    Byte* const row = first;
    first += step;
    TERCET_OPAQUE(first);
    return row;
  }

  Byte* first;
  std::int64_t step;
};

template <class Byte>
struct ListedRows {
  TERCET_INLINE Byte* next() { return data + *offsets++; }

  Byte* data;
  const std::int64_t* offsets;
};

template <class Unit, int kRows, int kVectors>
struct RegisterTile {
  using Vector = typename Unit::Vector;
  static constexpr std::int64_t kSumBytes = sizeof(Vector) / Unit::kLanes;

  /// From the first column to that of vector `i`.
  TERCET_INLINE std::int64_t column_of(int i) const {
    return i == 0 || i + 1 < kVectors ? i * Unit::kLanes : last_column;
  }

  template <class Rows>
  TERCET_INLINE void load_from(Rows rows) {
    TERCET_UNROLLED for (auto& row : sums) {
      const std::byte* const from = rows.next();
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        row[i] = load<Vector>(from + column_of(i) * kSumBytes);
      }
    }
  }

  /// Gives every row the values at `from`.
  TERCET_INLINE void repeat(const std::byte* from) {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      const auto values = load<Vector>(from + column_of(i) * kSumBytes);
      TERCET_UNROLLED for (auto& row : sums) row[i] = values;
    }
  }

  template <class Rows>
  TERCET_INLINE void store_to(Rows rows) const {
    TERCET_UNROLLED for (const auto& row : sums) {
      std::byte* const to = rows.next();
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        store(row[i], to + column_of(i) * kSumBytes);
      }
    }
  }

  /// Stores the results. The tile's first column is `column` of the epilogue's terms, and is where
  /// the rows of `results` and `addends` start.
  template <Finishing kFinishing, class Results, class Addends>
  TERCET_INLINE void finish(const Epilogue& epilogue, std::int64_t column, Results results,
                            Addends addends) {
    if constexpr (kFinishing != Finishing::Nothing) {
      if constexpr (kFinishing == Finishing::AllSteps) {
        // Each is one block, in which conversions and narrowing keep different pipes busy.
        if (epilogue.result == Epilogue::Result::Bytes && epilogue.shift == nullptr)
          return as_floats().template store_as_bytes<false>(epilogue, column, results);
        if (epilogue.result == Epilogue::Result::Bytes)
          return as_floats().template store_as_bytes<true>(epilogue, column, results);
      }
      if constexpr (std::is_same_v<Vector, typename Unit::Floats::Vector>) {
        take_float_steps(epilogue, column, addends);
      } else if (epilogue.result == Epilogue::Result::Floats) {
        return as_floats().template finish<Finishing::FloatSteps>(epilogue, column, results,
                                                                  addends);
      }
    }
    store_to(results);
  }

  TERCET_INLINE auto as_floats() const {
    RegisterTile<typename Unit::Floats, kRows, kVectors> floats;
    floats.last_column = last_column;
    TERCET_UNROLLED for (int row = 0; row < kRows; ++row) {
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        floats.sums[row][i] = Unit::to_floats(sums[row][i]);
      }
    }
    return floats;
  }

  TERCET_INLINE void scale(const std::byte* by) {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      const auto factors = load<Vector>(by + column_of(i) * kSumBytes);
      TERCET_UNROLLED for (auto& row : sums) row[i] *= factors;
    }
  }

  TERCET_INLINE void shift(const std::byte* by) {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      const auto terms = load<Vector>(by + column_of(i) * kSumBytes);
      TERCET_UNROLLED for (auto& row : sums) row[i] += terms;
    }
  }

  template <class Addends>
  TERCET_INLINE void take_float_steps(const Epilogue& epilogue, std::int64_t column,
                                      Addends addends) {
    if (epilogue.scale != nullptr) scale(epilogue.scale + column * kSumBytes);
    if (epilogue.shift != nullptr) shift(epilogue.shift + column * kSumBytes);
    if (epilogue.addend != nullptr) {
      TERCET_UNROLLED for (auto& row : sums) {
        const std::byte* const from = addends.next();
        TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
          row[i] += load<Vector>(from + column_of(i) * kSumBytes);
        }
      }
    }
    if (epilogue.low != nullptr) {
      const Vector low = Unit::broadcast(epilogue.low);
      TERCET_UNROLLED for (auto& row : sums) {
        TERCET_UNROLLED for (Vector& sum : row) sum = Unit::at_least(sum, low);
      }
    }
    if (epilogue.high != nullptr) {
      const Vector high = Unit::broadcast(epilogue.high);
      TERCET_UNROLLED for (auto& row : sums) {
        TERCET_UNROLLED for (Vector& sum : row) sum = Unit::at_most(sum, high);
      }
    }
  }

  /// The last vector must not overlap.
  template <bool kShifts, class Results>
  TERCET_INLINE void store_as_bytes(const Epilogue& epilogue, std::int64_t column,
                                    Results results) {
    const typename Unit::Rounder rounder(epilogue.rounding);
    scale(epilogue.scale + column * kSumBytes);
    if constexpr (kShifts) shift(epilogue.shift + column * kSumBytes);
    TERCET_UNROLLED for (const auto& row : sums) rounder.store_bytes(row, results.next());
  }

  Vector sums[kRows][kVectors];
  std::int64_t last_column = (kVectors - 1) * Unit::kLanes;
};

/// The rows of a destination from one place on.
TERCET_INLINE EvenRows<std::byte> results_at(const Destination& to, std::int64_t line,
                                             std::int64_t row, std::int64_t column) {
  return {to.rows.address(row, column) + line * to.line_step, to.rows.row_step};
}

/// The same for its addend, with the column given in bytes.
TERCET_INLINE EvenRows<const std::byte> addends_at(const Destination& to, std::int64_t line,
                                                   std::int64_t row, std::int64_t column_offset) {
  const Epilogue& epilogue = to.epilogue;
  if (epilogue.addend == nullptr) return {nullptr, 0};
  return {epilogue.addend +
              (line * epilogue.addend_line_step + row * epilogue.addend_row_step + column_offset),
          epilogue.addend_row_step};
}

}  // namespace
}  // namespace tercet::neon::product
