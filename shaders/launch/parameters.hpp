// The values that a shader gets with each dispatch, by name.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/tensor/view.hpp"

namespace tercet::shaders {

/// The shader reads a parameter called `rows` as `rows(c)`.
class Parameters {
 public:
  /// A uint. It is taken modulo 2^32, so that a negative stride works in index arithmetic.
  void add(std::string name, std::int64_t value);
  /// A uint2: the low word, then the high.
  void add_pair(std::string name, std::uint64_t value);
  /// For `quotient(n, name(c))` of elements/axes.shader. `divisor` is in [1, 2^31].
  void add_divisor(std::string name, std::int64_t divisor);
  /// Both a uint `name` and `name`_divisor. A count that is too large for a divisor belongs to a
  /// box that will be cut further.
  void add_count(const std::string& name, std::int64_t count);
  /// For `locate(c, name(c), i)` of elements/axes.shader, which gives the distance from the first
  /// element of `view` to number i in row-major order. Its rank is not part of the shader's text.
  void add_axes(std::string name, View view);
  /// The most words that add_axes() takes for a view of this rank.
  static std::size_t most_axes_words(int rank);

  /// The definitions of the names, which do not depend on the values.
  std::string declarations() const;
  std::vector<std::uint32_t> words() const;
  /// How many of the first words the text reads at constant positions.
  std::uint32_t named_words() const { return fixed_.size(); }

 private:
  enum class Kind { Word, Pair, Axes };
  struct Entry {
    std::string name;
    Kind kind;
    std::size_t position;
  };

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> fixed_;   // At positions that the text knows, as Mali reads fastest.
  std::vector<std::uint32_t> tables_;  // After those: the outer axes of views of rank 3 or more.
};

}  // namespace tercet::shaders
