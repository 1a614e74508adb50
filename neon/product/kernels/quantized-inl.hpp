// Products with block-quantised weights, which are unpacked in registers. For these a Unit has:
//
//   Floats, a Unit of floats; and Words and Integers, vectors of as many lanes;
//   and if it has dot products of bytes: kStripRows; kTakesSignedBytes, for codes of 8 bits;
//   high_halves() of each byte; and add_dots<kBits>(sums, first, second, bytes), which adds to each
//   lane the products of its four codes in `first` and its four in `second` with those eight bytes.
//
// Arm's dot products are in group_products-inl.hpp.
#pragma once

#include "neon/product/kernels/register_tile-inl.hpp"

namespace tercet::neon::product {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

/// Each weight is used once, so memory sets the pace.
template <std::int64_t kBytes>
TERCET_INLINE void prefetch_weights(const std::byte* weights) {
  constexpr std::int64_t kAhead = 4096;
  TERCET_UNROLLED for (std::int64_t line = 0; line < kBytes; line += 64)
      __builtin_prefetch(weights + kAhead + line, 0, 2);
}

/// `words_bytes` is the size of a word of each of a panel's columns.
template <int kBits>
TERCET_INLINE QuantizedPanel next_panel(QuantizedPanel panel, std::int64_t words_bytes) {
  panel.codes += panel.blocks * panel.block_terms / (32 / kBits) * words_bytes;
  panel.scales += panel.blocks * words_bytes;
  if (panel.shifts != nullptr) panel.shifts += panel.blocks * words_bytes;
  return panel;
}

template <class Unit, int kBits, bool kHasFloatCodes = false>
class QuantizedLoops {
  using Floats = typename Unit::Floats;
  using Vector = typename Floats::Vector;
  using Words = typename Unit::Words;
  using Integers = typename Unit::Integers;

  static constexpr int kVectors = 2;
  static constexpr int kWordTerms = 32 / kBits;
  static constexpr int kStepTerms = 16;
  static constexpr std::int64_t kRowBytes = kVectors * sizeof(Vector);  // A word of each column.
  static constexpr std::int64_t kStepBytes = kStepTerms / kWordTerms * kRowBytes;
  static constexpr bool kHasDots = requires { Unit::kStripRows; };

 public:
  static constexpr UnpackingLoops unpacking() { return {multiply<false, 4>, dequantize}; }

  static constexpr QuantizedKernel kernel(std::string_view name, CpuFeature needs) {
    QuantizedKernel kernel{
        name, needs,   kBits,       kVectors * Floats::kLanes,
        0,    nullptr, unpacking(), QuantizedLoops<Unit, kBits, true>::unpacking()};
    if constexpr (kHasDots) {
      kernel.zero_code = kBits == 8 && Unit::kTakesSignedBytes ? 128 : 0;
      kernel.multiply_bytes = multiply<true, Unit::kStripRows>;
    }
    return kernel;
  }

 private:
  template <class T>
  static TERCET_INLINE T vector_at(const std::byte* rows, std::int64_t row, int i) {
    return load<T>(rows + row * kRowBytes + i * sizeof(T));
  }

  static TERCET_INLINE Vector zero_points(const QuantizedPanel& panel, std::int64_t block, int i) {
    const Vector middle = Floats::splat(kHasFloatCodes ? 0 : 1 << (kBits - 1));
    return panel.shifts == nullptr ? middle : middle - vector_at<Vector>(panel.shifts, block, i);
  }

  static TERCET_INLINE FloatCodes format_of(const QuantizedPanel& panel) {
    return kHasFloatCodes ? *panel.float_codes : FloatCodes();
  }

  static TERCET_INLINE Vector code_in(Words words, int term, const FloatCodes& format) {
    if constexpr (kHasFloatCodes) {
      const Words top = words << (32 - (term + 1) * kBits);
      const auto normal = Vector(((top >> format.shift) & format.mask) + format.rebias);
      const Vector magnitude = Floats::at_most(normal, normal + normal - format.least_normal);
      return Vector(Words(magnitude) | (top & 0x80000000U));
    }
    return __builtin_convertvector(Integers((words >> (term * kBits)) & ((1U << kBits) - 1)),
                                   Vector);
  }

  static void dequantize(const QuantizedPanel& panel, Range terms, const Target& to) {
    const FloatCodes format = format_of(panel);
    EvenRows<std::byte> rows{to.data, to.row_step};
    for (std::int64_t term = terms.first; term < terms.end();) {
      const std::int64_t block = term / panel.block_terms;
      Vector scales[kVectors];
      Vector zeros[kVectors];
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        scales[i] = vector_at<Vector>(panel.scales, block, i);
        zeros[i] = zero_points(panel, block, i);
      }
      for (const std::int64_t end = std::min(terms.end(), (block + 1) * panel.block_terms);
           term < end; term += kWordTerms) {
        const Words words[] = {vector_at<Words>(panel.codes, term / kWordTerms, 0),
                               vector_at<Words>(panel.codes, term / kWordTerms, 1)};
        TERCET_UNROLLED for (int k = 0; k < kWordTerms; ++k) {
          std::byte* const row = rows.next();
          TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) store(
              (code_in(words[i], k, format) - zeros[i]) * scales[i], row + i * sizeof(Vector));
        }
      }
    }
  }

  template <int kRows>
  static TERCET_INLINE void add_floats(Vector (&totals)[kRows][kVectors],
                                       const QuantizedMultiplication& job,
                                       const std::byte* const (&rows)[kRows], std::int64_t block,
                                       const std::byte*& codes) {
    const Vector zeros[] = {zero_points(job.right, block, 0), zero_points(job.right, block, 1)};
    const FloatCodes format = format_of(job.right);
    // One row has too few sums to hide the latency of a multiply-add.
    constexpr int kChains = kRows == 1 ? 2 : 1;
    Vector sums[kChains][kRows][kVectors]{};
    for (std::int64_t term = block * job.right.block_terms;
         term < (block + 1) * job.right.block_terms; term += kWordTerms) {
      prefetch_weights<kRowBytes>(codes);
      const Words words[] = {vector_at<Words>(codes, 0, 0), vector_at<Words>(codes, 0, 1)};
      codes += kRowBytes;
      TERCET_UNROLLED for (int k = 0; k < kWordTerms; ++k) {
        const Vector weights[] = {code_in(words[0], k, format) - zeros[0],
                                  code_in(words[1], k, format) - zeros[1]};
        TERCET_UNROLLED for (int r = 0; r < kRows; ++r) {
          const Vector factor = Floats::broadcast(rows[r] + (term + k) * sizeof(float));
          TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) sums[k % kChains][r][i] =
              Floats::multiply_add_in_order(sums[k % kChains][r][i], weights[i], factor);
        }
      }
    }
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      const auto scales = vector_at<Vector>(job.right.scales, block, i);
      TERCET_UNROLLED for (int r = 0; r < kRows; ++r) {
        const Vector sum = kChains == 1 ? sums[0][r][i] : sums[0][r][i] + sums[kChains - 1][r][i];
        totals[r][i] = Floats::multiply_add(totals[r][i], sum, scales);
      }
    }
  }

  // Eight terms.
  template <int kRows>
  static TERCET_INLINE void add_eight(Integers (&sums)[kRows][kVectors],
                                      const std::byte* const (&rows)[kRows], std::int64_t term,
                                      const std::byte* codes) {
    Words first[kVectors];
    Words second[kVectors];
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      if constexpr (kBits == 4) {
        const auto words = vector_at<Words>(codes, 0, i);
        first[i] = words & 0x0F0F0F0FU;
        second[i] = Unit::high_halves(words);
      } else {
        constexpr std::uint32_t kFlip = Unit::kTakesSignedBytes ? 0x80808080 : 0;
        first[i] = vector_at<Words>(codes, 0, i) ^ kFlip;
        second[i] = vector_at<Words>(codes, 1, i) ^ kFlip;
      }
    }
    TERCET_UNROLLED for (int r = 0; r < kRows; ++r)
        Unit::template add_dots<kBits>(sums[r], first, second, rows[r] + term);
  }

  template <int kRows>
  static TERCET_INLINE void add_bytes(Vector (&totals)[kRows][kVectors],
                                      const QuantizedMultiplication& job,
                                      const std::byte* const (&rows)[kRows], std::int64_t block,
                                      const std::byte*& codes) {
    const std::int64_t facts = job.blocks_at + block * sizeof(RoundedBlock);
    Integers sums[kRows][kVectors];
    TERCET_UNROLLED for (int r = 0; r < kRows; ++r) sums[r][0] = sums[r][1] =
        Integers(Floats::broadcast(rows[r] + facts + offsetof(RoundedBlock, start)));
    std::int64_t term = block * job.right.block_terms;
    const std::int64_t end = term + job.right.block_terms;
    do {
      prefetch_weights<kStepBytes>(codes);
      add_eight(sums, rows, term, codes);
      add_eight(sums, rows, term + kStepTerms / 2, codes + kStepBytes / 2);
      codes += kStepBytes;
    } while ((term += kStepTerms) < end);

    const Vector scales[] = {vector_at<Vector>(job.right.scales, block, 0),
                             vector_at<Vector>(job.right.scales, block, 1)};
    TERCET_UNROLLED for (int r = 0; r < kRows; ++r) {
      const Vector scale = Floats::broadcast(rows[r] + facts + offsetof(RoundedBlock, scale));
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) totals[r][i] =
          Floats::multiply_add_in_order(totals[r][i], __builtin_convertvector(sums[r][i], Vector),
                                        scales[i] * scale);
    }
    if (job.right.shifts == nullptr) return;
    const Vector shifts[] = {scales[0] * vector_at<Vector>(job.right.shifts, block, 0),
                             scales[1] * vector_at<Vector>(job.right.shifts, block, 1)};
    TERCET_UNROLLED for (int r = 0; r < kRows; ++r) {
      const Vector sum = Floats::broadcast(rows[r] + facts + offsetof(RoundedBlock, sum));
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) totals[r][i] =
          Floats::multiply_add_in_order(totals[r][i], shifts[i], sum);
    }
  }

  template <bool kOfBytes, int kRows>
  static void multiply_strips(const QuantizedMultiplication& given, Range strips) {
    const QuantizedMultiplication job = given;  // No store can change this copy.
    for (std::int64_t row = strips.first; row < strips.end(); row += kRows) {
      const std::byte* rows[kRows];
      TERCET_UNROLLED for (int r = 0; r < kRows; ++r) {
        rows[r] = job.left.address(row + r);
        TERCET_OPAQUE(rows[r]);
      }
      Vector totals[kRows][kVectors]{};
      const std::byte* codes = job.right.codes;
      for (std::int64_t block = 0; block < job.right.blocks; ++block) {
        prefetch_weights<kRowBytes>(job.right.scales + block * kRowBytes);
        if constexpr (kOfBytes) {
          add_bytes(totals, job, rows, block, codes);
        } else {
          add_floats(totals, job, rows, block, codes);
        }
      }
      TERCET_UNROLLED for (int r = 0; r < kRows; ++r) {
        TERCET_UNROLLED for (int i = 0; i < kVectors; ++i)
            store(totals[r][i], job.results.address(row + r) + i * sizeof(Vector));
      }
    }
  }

  template <bool kOfBytes, int... kIndex>
  static TERCET_INLINE void multiply_rows(const QuantizedMultiplication& job,
                                          std::integer_sequence<int, kIndex...> /*heights*/) {
    static constexpr std::array kFunctions{&multiply_strips<kOfBytes, kIndex + 1>...};
    if (job.rows <= std::ssize(kFunctions)) return kFunctions[job.rows - 1](job, {0, job.rows});
    for (const auto& [rows, height] : strips_of(job.rows, sizeof...(kIndex))) {
      if (rows.count > 0) kFunctions[height - 1](job, rows);
    }
  }

  template <bool kOfBytes, int kMostRows>
  static void multiply(const QuantizedMultiplication& given) {
    QuantizedMultiplication job = given;
    for (std::int64_t panel = 0; panel < job.panels; ++panel) {
      multiply_rows<kOfBytes>(job, std::make_integer_sequence<int, kMostRows>());
      job.right = next_panel<kBits>(job.right, kRowBytes);
      job.results.data += kRowBytes;
    }
  }
};

template <class Unit>
constexpr std::array<QuantizedKernel, 2> quantized_kernels(std::string_view name,
                                                           CpuFeature needs) {
  return {QuantizedLoops<Unit, 4>::kernel(name, needs),
          QuantizedLoops<Unit, 8>::kernel(name, needs)};
}

}  // namespace
}  // namespace tercet::neon::product
