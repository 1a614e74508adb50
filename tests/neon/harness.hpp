// Runs the CPU's kernels on random layouts, in random windows, next to pages that fault.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "conformance/array.hpp"
#include "core/backend.hpp"

namespace tercet::testing {

using conformance::Array;

/// A test that runs on each vector unit of this machine.
class EveryVectorUnit : public ::testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override;
  void TearDown() override;
};

/// Highway's numbers for them.
std::vector<std::int64_t> vector_units();
std::string vector_unit_name(const ::testing::TestParamInfo<std::int64_t>& unit);

/// Seeded, and the same with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(engine_() % limit); }
  bool one_in(std::int64_t chances) { return below(chances) == 0; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(std::ssize(choices))];
  }

  /// Small numbers, limits, numbers next to a tie in rounding, and arbitrary bits.
  Array values(const TensorInfo& info);
  /// Of rank 1 to 4, with extents on both sides of the vector and tile sizes.
  Dims shape(std::int64_t max_elements);
  /// Permuted, padded, stepped and reversed at random. Its footprint starts at 0.
  View layout(const TensorInfo& info, bool may_broadcast);

 private:
  conformance::Bits element(DataType type);

  std::mt19937_64 engine_;
};

/// A view in a buffer that is exactly its footprint, with a page that faults at one end.
struct Operand {
  /// Holds `values` as far as the view's zero strides allow.
  Operand(const View& layout, const Array& values, Random& random);

  Array read() const;

  View view;
  BufferPtr buffer;
};

/// Runs `primitive` in random windows, in random order. Fails the test if a window changes any
/// byte of the output's buffer that is not its own.
void run_in_windows(const Primitive& primitive, const std::vector<Operand>& inputs,
                    const Operand& output, Random& random);

/// Runs each kernel of `primitive` as one window, into a new contiguous output.
Array run_whole(const Primitive& primitive, const std::vector<Operand>& inputs,
                const TensorInfo& output, Random& random);

/// Runs `spec`, which may be fused, in random windows. Copies of `inputs`, which are in the order
/// of binding, lie in one buffer with the contiguous output. Fails the test if they change.
Array run_in_arena(KernelSpec spec, const std::vector<Operand>& inputs, Random& random);

}  // namespace tercet::testing
