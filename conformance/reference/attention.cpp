// The reference for attention, straight from its formula.
#include <algorithm>
#include <cmath>
#include <limits>

#include "conformance/reference/families.hpp"
#include "conformance/reference/rows.hpp"

namespace tercet::conformance {
namespace {

class AttentionFormula {
 public:
  AttentionFormula(const Attention& op, const Inputs& inputs)
      : op_(op), queries_(inputs[0]), keys_(inputs[1]), values_(inputs[2]) {
    const Dims& shape = queries_.shape();
    for (const Array& each : std::span(inputs).subspan(3)) {
      if (each.type() == DataType::Int32) {
        spans_ = broadcast(each, {shape[0], shape[2], 2});
      } else {
        mask_ = broadcast(each, {shape[0], shape[1], shape[2], length()});
      }
    }
  }

  Expected evaluate() && {
    const Dims& shape = queries_.shape();
    for (std::int64_t batch = 0; batch < shape[0]; ++batch) {
      for (std::int64_t query = 0; query < shape[2]; ++query) {
        for (std::int64_t head = 0; head < shape[1]; ++head) {
          const std::int64_t key_head = (batch * shape[1] + head) / (shape[1] / keys_.shape()[1]);
          append_means(scores_of((batch * shape[1] + head) * shape[2] + query,
                                 batch * shape[2] + query, key_head * length()));
        }
      }
    }
    return within_margins({DataType::Float, {shape[0], shape[2], shape[1], width()}}, exact_,
                          margins_);
  }

 private:
  static constexpr double kEpsilon = std::numeric_limits<float>::epsilon();

  struct Score {
    std::int64_t key;  // Through all heads.
    double value;
    double error;
  };

  std::int64_t length() const { return keys_.shape()[2]; }
  std::int64_t width() const { return values_.shape()[3]; }

  bool is_seen(std::int64_t row, std::int64_t span, std::int64_t key) const {
    if (spans_.size() > 0 &&
        (key < spans_.integer(2 * span) || key >= spans_.integer(2 * span + 1)))
      return false;
    if (mask_.size() == 0) return true;
    const std::int64_t place = row * length() + key;
    return mask_.type() == DataType::Bool
               ? mask_.bits(place) != 0
               : mask_.real(place) != -std::numeric_limits<double>::infinity();
  }

  std::vector<Score> scores_of(std::int64_t row, std::int64_t span, std::int64_t first_key) const {
    const std::int64_t depth = queries_.shape()[3];
    std::vector<Score> scores;
    for (std::int64_t key = 0; key < length(); ++key) {
      if (!is_seen(row, span, key)) continue;
      double score = 0;
      double magnitude = 0;
      for (std::int64_t i = 0; i < depth; ++i) {
        const double term =
            op_.scale * queries_.real(row * depth + i) * keys_.real((first_key + key) * depth + i);
        score += term;
        magnitude += std::abs(term);
      }
      if (op_.softcap > 0) score = op_.softcap * std::tanh(score / op_.softcap);
      const double bias = mask_.type() == DataType::Float ? mask_.real(row * length() + key) : 0;
      if (bias < -1e30F) score = magnitude = 0;
      score += bias;
      scores.push_back({first_key + key, score,
                        kEpsilon * ((4 * std::sqrt(depth) + 4) * magnitude + std::abs(score))});
    }
    return scores;
  }

  // An error in a score changes its weight by that share, and the total by no more.
  void append_means(const std::vector<Score>& scores) {
    constexpr double kNegligible = 1e-30;
    double largest = -std::numeric_limits<double>::infinity();
    for (const Score& score : scores) largest = std::max(largest, score.value);
    std::vector<double> weights;
    double total = 0;
    double share = kEpsilon * (16 + 4 * std::sqrt(length()));
    double score_error = 0;
    for (const Score& score : scores) {
      total += weights.emplace_back(std::exp(score.value - largest));
      if (weights.back() > kNegligible) score_error = std::max(score_error, score.error);
    }
    share += 2 * score_error;
    const bool is_zero = length() == 0 ||
                         (scores.empty() && op_.undefined_rows != UndefinedRows::Nan) ||
                         (std::isnan(total) && op_.undefined_rows == UndefinedRows::Zero);
    for (std::int64_t column = 0; column < width(); ++column) {
      double sum = 0;
      double magnitude = 0;
      for (std::size_t i = 0; i < scores.size(); ++i) {
        const double term = weights[i] * values_.real(scores[i].key * width() + column);
        sum += term;
        magnitude += std::abs(term);
      }
      exact_.push_back(is_zero ? 0 : sum / total);
      margins_.push_back(total > 0 ? share * magnitude / total + kNegligible : 0);
    }
  }

  const Attention& op_;
  const Array& queries_;
  const Array& keys_;
  const Array& values_;
  Array mask_;
  Array spans_;
  std::vector<Precise> exact_;
  std::vector<double> margins_;
};

}  // namespace

Expected evaluate(const Attention& op, const Inputs& inputs) {
  return AttentionFormula(op, inputs).evaluate();
}

}  // namespace tercet::conformance
