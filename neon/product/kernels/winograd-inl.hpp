// Winograd's transforms, on any Unit of floats. For these it also has splat(), and Magnitudes: a
// vector of unsigned integers as wide as its elements, with largest_of().
#pragma once

#include "neon/product/kernels/register_tile-inl.hpp"

namespace tercet::neon::product {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

/// The transforms along one axis. Opposite points share their even and their odd terms.
template <class Unit, WinogradAxis kAxis>
class AxisTransforms {
 public:
  using Vector = typename Unit::Vector;
  static constexpr int kPoints = kAxis.points();
  static constexpr int kPairs = kAxis.pairs();

  /// In place.
  static TERCET_INLINE void to_points(Vector (&values)[kPoints]) {
    if constexpr (kPoints > 1) {
      Vector points[kPoints];
      points[0] = alternate_terms(values, 0, kPairs, kPolynomials[kPairs]);
      points[kPoints - 1] = alternate_terms(values, 1, kPairs, kPolynomials[kPairs]);
      TERCET_UNROLLED for (int pair = 0; pair < kPairs; ++pair) {
        const Vector even = alternate_terms(values, 2, kPairs - 1, kPolynomials[pair]);
        const Vector odd = alternate_terms(values, 1, kPairs - 1, kPolynomials[pair]);
        points[2 * pair + 1] = add_scaled(even, odd, kPowers[pair][1]);
        points[2 * pair + 2] = add_scaled(even, odd, -kPowers[pair][1]);
      }
      TERCET_UNROLLED for (int i = 0; i < kPoints; ++i) values[i] = points[i];
    }
  }

  static TERCET_INLINE void to_outputs(const Vector (&points)[kPoints],
                                       Vector (&outputs)[kAxis.outputs]) {
    outputs[0] = points[0];
    if constexpr (kPoints > 1) outputs[kAxis.outputs - 1] = points[kPoints - 1];
    TERCET_UNROLLED for (int pair = 0; pair < kPairs; ++pair) {
      const Vector sum = points[2 * pair + 1] + points[2 * pair + 2];
      const Vector difference = points[2 * pair + 1] - points[2 * pair + 2];
      TERCET_UNROLLED for (int i = 0; i < kAxis.outputs; ++i) {
        const Vector term = i % 2 == 0 ? sum : difference;
        const bool is_first = pair == 0 && i > 0 && i + 1 < kAxis.outputs;
        outputs[i] = is_first ? term * Unit::splat(kPowers[pair][i])
                              : add_scaled(outputs[i], term, kPowers[pair][i]);
      }
    }
  }

 private:
  // For each pair the polynomial without it, and then the whole one.
  static constexpr auto kPolynomials = [] {
    std::array<std::array<float, 4>, kPairs + 1> polynomials{};
    for (int i = 0; i < 4 * (kPairs + 1); ++i)
      polynomials[i / 4][i % 4] = static_cast<float>(kAxis.coefficient(i % 4, i / 4));
    return polynomials;
  }();

  static constexpr auto kPowers = [] {
    std::array<std::array<float, 8>, kPairs + 1> powers{};
    for (int pair = 0; pair < kPairs; ++pair) {
      powers[pair][0] = 1;
      for (int i = 1; i < 8; ++i)
        powers[pair][i] = powers[pair][i - 1] * static_cast<float>(kAxis.point(pair));
    }
    return powers;
  }();

  // The factor is known when this is compiled.
  static TERCET_INLINE Vector add_scaled(Vector sum, Vector x, float factor) {
    if (factor == 1) return sum + x;
    if (factor == -1) return sum - x;
    return factor < 0 ? Unit::multiply_add(sum, -x, Unit::splat(-factor))
                      : Unit::multiply_add(sum, x, Unit::splat(factor));
  }

  // The sum of values[first + 2 i] * polynomial[i], whose leading coefficient is 1.
  static TERCET_INLINE Vector alternate_terms(const Vector (&values)[kPoints], int first,
                                              int degree, const std::array<float, 4>& polynomial) {
    Vector sum = values[first + 2 * degree];
    TERCET_UNROLLED for (int i = degree - 1; i >= 0; --i) {
      sum = add_scaled(sum, values[first + 2 * i], polynomial[i]);
    }
    return sum;
  }
};

template <class Unit, int kDown, int kAcross>
void transform_input(const InputTransform& given) {
  using Vector = typename Unit::Vector;
  constexpr std::int64_t kSize = sizeof(Vector) / Unit::kLanes;
  const InputTransform job = given;  // No store can be taken to change a copy.
  for (std::int64_t next = 0; next < job.channels; next += Unit::kLanes) {
    const std::int64_t offset = std::min(next, job.channels - Unit::kLanes) * kSize;
    Vector columns[kAcross][kDown];
    EvenRows<const std::byte> tops{job.pixels.data + offset, job.pixels.column_step};
    TERCET_UNROLLED for (auto& column : columns) {
      EvenRows<const std::byte> pixels{tops.next(), job.pixels.row_step};
      TERCET_UNROLLED for (Vector& value : column) value = load<Vector>(pixels.next());
      AxisTransforms<Unit, WinogradAxis{kDown, 1}>::to_points(column);
    }
    EvenRows<std::byte> points{job.points.data + offset, job.points.row_step};
    TERCET_UNROLLED for (int y = 0; y < kDown; ++y) {
      Vector line[kAcross];
      TERCET_UNROLLED for (int x = 0; x < kAcross; ++x) line[x] = columns[x][y];
      AxisTransforms<Unit, WinogradAxis{kAcross, 1}>::to_points(line);
      TERCET_UNROLLED for (const Vector value : line) store(value, points.next());
    }
  }
}

/// The offsets of a tile's outputs, from the last to the first. An output that overhangs takes the
/// place of one before it, which is then stored over it.
template <WinogradForm kForm>
struct OutputOffsets {
  static constexpr int kCount = kForm.down.outputs * kForm.across.outputs;

  TERCET_INLINE OutputOffsets(const OutputTransform& job, std::int64_t line_step,
                              std::int64_t row_step) {
    TERCET_UNROLLED for (int i = 0; i < kCount; ++i) {
      const std::int64_t y = std::min<std::int64_t>(i / kForm.across.outputs, job.lines.count - 1);
      const std::int64_t x = std::min<std::int64_t>(i % kForm.across.outputs, job.pixels.count - 1);
      offsets[kCount - 1 - i] =
          (job.lines.first + y) * line_step + (job.pixels.first + x) * row_step;
    }
  }

  std::int64_t offsets[kCount];
};

template <class Unit, WinogradForm kForm>
void transform_output(const OutputTransform& job) {
  using Vector = typename Unit::Vector;
  using Offsets = OutputOffsets<kForm>;
  constexpr std::int64_t kSize = sizeof(Vector) / Unit::kLanes;
  constexpr int kLines = kForm.down.points();
  const Destination to = *job.destination;
  const Epilogue& epilogue = to.epilogue;
  const Offsets results(job, to.line_step, to.rows.row_step);
  const Offsets addends = epilogue.addend != nullptr
                              ? Offsets(job, epilogue.addend_line_step, epilogue.addend_row_step)
                              : results;
  for (std::int64_t next = 0; next < job.columns.count; next += Unit::kLanes) {
    const std::int64_t done = std::min(next, job.columns.count - Unit::kLanes);
    const std::int64_t column = job.columns.first + done;
    Vector lines[kLines][kForm.across.outputs];
    EvenRows<const std::byte> points{job.points.data + done * kSize, job.points.row_step};
    TERCET_UNROLLED for (auto& line : lines) {
      Vector sums[kForm.across.points()];
      TERCET_UNROLLED for (Vector& sum : sums) sum = load<Vector>(points.next());
      AxisTransforms<Unit, kForm.across>::to_outputs(sums, line);
    }
    RegisterTile<Unit, Offsets::kCount, 1> tile;
    TERCET_UNROLLED for (int x = 0; x < kForm.across.outputs; ++x) {
      Vector sums[kLines];
      Vector outputs[kForm.down.outputs];
      TERCET_UNROLLED for (int y = 0; y < kLines; ++y) sums[y] = lines[y][x];
      AxisTransforms<Unit, kForm.down>::to_outputs(sums, outputs);
      TERCET_UNROLLED for (int y = 0; y < kForm.down.outputs; ++y) {
        tile.sums[Offsets::kCount - 1 - (y * kForm.across.outputs + x)][0] = outputs[y];
      }
    }
    tile.shift(job.bias + column * kSize);
    const std::byte* const addend = epilogue.addend ? epilogue.addend + column * kSize : nullptr;
    tile.template finish<Finishing::FloatSteps>(
        epilogue, column, ListedRows<std::byte>{to.rows.data + column * kSize, results.offsets},
        ListedRows<const std::byte>{addend, addends.offsets});
  }
}

template <class Magnitudes>
TERCET_INLINE Magnitudes doubled(const std::byte* from) {
  const auto bits = load<Magnitudes>(from);
  return bits + bits;
}

template <class Magnitudes>
TERCET_INLINE Magnitudes larger(Magnitudes a, Magnitudes b) {
  return a > b ? a : b;
}

// Without their signs, floats are in the order of their bits, with NaN above infinity.
template <class Unit>
void measure(Source rows, std::int64_t count, std::int64_t channels, float* largest) {
  using Magnitudes = typename Unit::Magnitudes;
  constexpr std::int64_t kSize = sizeof(Magnitudes) / Unit::kLanes;
  constexpr std::int64_t kStep = sizeof(Magnitudes);
  const std::int64_t last = (channels - Unit::kLanes) * kSize;
  for (std::int64_t row = 0; row < count; ++row, rows.data += rows.row_step) {
    Magnitudes most = doubled<Magnitudes>(rows.data + last);
    std::int64_t offset = 0;
    for (; offset + 3 * kStep < last; offset += 4 * kStep) {
      most = larger(most, larger(larger(doubled<Magnitudes>(rows.data + offset),
                                        doubled<Magnitudes>(rows.data + offset + kStep)),
                                 larger(doubled<Magnitudes>(rows.data + offset + 2 * kStep),
                                        doubled<Magnitudes>(rows.data + offset + 3 * kStep))));
    }
    for (; offset < last; offset += kStep)
      most = larger(most, doubled<Magnitudes>(rows.data + offset));
    const float magnitude = Unit::largest_of(most >> 1);
    largest[row] = magnitude < INFINITY ? magnitude : INFINITY;
  }
}

template <class Unit, std::size_t... kIndex>
constexpr WinogradKernels list_winograd_kernels(std::index_sequence<kIndex...> /*forms*/) {
  return {{&transform_input<Unit, kWinogradForms[kIndex].down.points(),
                            kWinogradForms[kIndex].across.points()>...},
          {&transform_output<Unit, kWinogradForms[kIndex]>...},
          measure<Unit>};
}

template <class Unit>
constexpr WinogradKernels kWinogradKernels =
    list_winograd_kernels<Unit>(std::make_index_sequence<kWinogradForms.size()>());

}  // namespace
}  // namespace tercet::neon::product
