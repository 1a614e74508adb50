// Operators that the library lowers others onto. They are not part of the API, and may change in
// any release.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tercet/layer_operators.hpp"

namespace tercet::detail {

/// Convolution on channel-blocked tensors, within the same error bound. Such a tensor is
/// [N, blocks, spatial..., block], with channel c at [c / block, ..., c % block]. Sessions choose
/// this form by themselves.
///
/// Inputs: x, in blocks of any width, and the weights and bias of Convolution. Lanes of x past the
/// last channel are not read, and those of the output are zero. For 8-bit x they are the inputs of
/// IntegerConvolution, which only the CPU takes in blocks.
struct BlockedConvolution {
  Convolution options{};
  int block = 4;  ///< Of the output: 4, 8, 16, or on the CPU all its channels.

  friend bool operator==(const BlockedConvolution&, const BlockedConvolution&) = default;
};

/// The greedy step of non-maximum suppression. Inputs: boxes [..., n, 4] as opposite corners, best
/// first; bool [..., n], which marks the candidates; and a threshold of rank 0. The output, bool
/// [..., n], marks each candidate whose intersection over union with every box that was kept before
/// it is at most the threshold.
struct SuppressOverlaps {
  std::int64_t most_kept = INT64_MAX;  ///< In each list of n.

  friend bool operator==(const SuppressOverlaps&, const SuppressOverlaps&) = default;
};

/// The cells of ONNX's recurrent layers, with their gates in its order.
enum class Cell {
  Plain,
  Gru,              ///< Update, reset, candidate. The reset scales the hidden state.
  GruResetLate,     ///< The reset scales the candidate's product and bias instead.
  Lstm,             ///< Input, output, forget, candidate.
  LstmWithOneGate,  ///< It forgets what it does not take in.
};

/// activation(x * before) * after + shift.
struct GateFunction {
  bool has_activation = true;
  ActivationOp activation{};
  float alpha = 0;
  float beta = 0;
  float before = 1;
  float after = 1;
  float shift = 0;

  friend bool operator==(const GateFunction&, const GateFunction&) = default;
};

/// The steps of a recurrent layer in one direction, in float32 or float64.
///
/// Inputs: what each step's input adds to the G gates, [T, B, G * H]; the recurrent weights
/// [H, G * H]; the first states [S, B, H], which are the hidden one and for an LSTM the cell; the
/// peepholes [3, H] or the late bias [1, H], if it has either; and optionally bool [T, B], false
/// where a row keeps its states. The output [S, T + 1, B, H] is the states before and after each
/// step.
struct Recurrence {
  Cell cell = Cell::Plain;
  std::array<GateFunction, 3> functions{};  ///< Of the gates, the candidate and the cell.
  std::optional<float> clip{};              ///< Bounds the arguments of the first two.
  bool has_peepholes = false;

  friend bool operator==(const Recurrence&, const Recurrence&) = default;
};

/// What attention gives for a query whose softmax is not defined.
enum class UndefinedRows {
  Nan,           ///< As the formula does.
  ZeroIfMasked,  ///< Zeros if all its keys are masked.
  Zero,          ///< Zeros also if a score is NaN or infinite.
};

/// softmax(cap(scale * queries * transposed keys) + mask) * values, with no matrix of scores.
///
/// Inputs: float32 queries [B, H, S, D]; keys [B, G, L, D] and values [B, G, L, E], both float32 or
/// both float16, where H / G neighbouring heads of queries share one; optionally a mask that
/// broadcasts to [B, H, S, L], of float32 or of bool, where false is minus infinity; and optionally
/// int32 spans that broadcast to [B, S, 2]. A query sees only the keys from the first of its two
/// numbers up to the second. The output is float32 [B, S, H, E].
///
/// A mask's value below -1e30 takes the place of its score. A value that is not finite may spoil
/// the queries from which it is hidden, unless it lies beyond every span of its batch.
struct Attention {
  float scale = 1;
  float softcap = 0;  ///< If it is positive, cap(x) is softcap * tanh(x / softcap).
  UndefinedRows undefined_rows = UndefinedRows::ZeroIfMasked;

  friend bool operator==(const Attention&, const Attention&) = default;
};

/// What a BlockQuantizedMatMul does to its left factor first.
enum class RowRounding {
  None,
  /// Each block may be rounded to whole 127ths of its largest magnitude.
  AllowedByBlock,
  /// Each row is quantised as ONNX's DynamicQuantizeLinear would do it alone, and dequantised. One
  /// whose range is not finite gives NaN.
  Dynamic,
};

/// A product with weights that are (code - zero point) * scale, in blocks along the depth.
///
/// Inputs: float32 a [M, K]; the codes [N, blocks, bytes]; float32 scales [N, blocks]; and
/// optionally float32 zero points of that shape, without which they are the middle code. Codes of
/// 8 bits are uint8 or int8. Those of 4 are uint8, with the earlier in the low half. Several blocks
/// must each have a multiple of 16 terms, and the last may reach beyond K. The output is [M, N].
struct BlockQuantizedMatMul {
  int bits = 4;
  RowRounding rounding = RowRounding::None;
  /// If set, the uint8 codes are the bits of this narrow float, and the middle code is 0. None may
  /// stand for NaN or infinity, and there is no rounding.
  DataType float_codes = DataType::Undefined;

  friend bool operator==(const BlockQuantizedMatMul&, const BlockQuantizedMatMul&) = default;
};

/// Input: x. The same bits, as a type of as many.
struct CastBits {
  DataType to = DataType::Undefined;

  friend bool operator==(const CastBits&, const CastBits&) = default;
};

// The rest serve sparse and jagged tensors. Each takes `offsets` [S + 1]: segment s is the entries
// [offsets[s], offsets[s + 1]) of n. Offsets and positions are int32 or int64, and were checked
// when the tensor was made. Wrong ones give unspecified values, but no access outside a tensor. No
// result depends on the other segments.

enum class SegmentOp { Sum, Min, Max, ArgMin, ArgMax };

/// Inputs: values [n, W] of 32 bits or more, offsets and, with a `length`, positions [n] that rise
/// within each segment. The output is [S, W]. For ArgMin and ArgMax it is the int64 position, or
/// else the place within the segment, and -1 for an empty one.
struct SegmentReduce {
  SegmentOp op = SegmentOp::Sum;
  /// If not 0, a segment is a line of this length, with zeros where it has no entry.
  std::int64_t length = 0;
  bool select_last_index = false;

  friend bool operator==(const SegmentReduce&, const SegmentReduce&) = default;
};

/// Inputs: blocks [n, R, C] of 32 or 64 bits, offsets, positions [n], and b [K, C, N]. The output,
/// [S, R, N], is each segment's sum of the matrix products blocks[e] x b[positions[e]].
struct SegmentMatMul {
  friend bool operator==(const SegmentMatMul&, const SegmentMatMul&) = default;
};

/// Inputs: any tensor [n, ...], whose values are not read, and offsets. The output, [n] of the
/// offsets' type, is the segment of each entry.
struct SegmentIds {
  friend bool operator==(const SegmentIds&, const SegmentIds&) = default;
};

}  // namespace tercet::detail
