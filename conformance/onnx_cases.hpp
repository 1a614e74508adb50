// Cases in the layout of ONNX's back-end tests: a folder with model.onnx and test_data_set_N/,
// each of which holds input_N.pb and output_N.pb.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tercet/session.hpp"

namespace tercet::conformance {

/// A float passes within `absolute + relative * abs(expected)`. The defaults are ONNX's own.
struct Tolerance {
  double relative = 1e-3;
  double absolute = 1e-7;
  bool signed_zeros = true;  ///< -0 differs from +0.
};

struct OnnxCase {
  std::string name;  ///< Its path below the root.
  std::filesystem::path folder;
};

struct OnnxResult {
  enum class Outcome {
    Passed,
    FellBack,  ///< Right, but not all computed on the named GPU.
    Unsupported,
    Failed,  ///< A wrong result.
    BadFile,
    DeviceFailed,
  };

  Outcome outcome = Outcome::Passed;
  std::string detail{};
  std::int64_t dispatches = 0;
};

/// The cases at or below `root`, by name.
std::vector<OnnxCase> find_onnx_cases(const std::filesystem::path& root);

/// A case's folders test_data_set_N, by name. Throws if there is none.
std::vector<std::filesystem::path> data_sets_of(const std::filesystem::path& folder);

/// `stem`_0.pb, `stem`_1.pb and so on from `folder`, up to the first that is missing.
std::vector<Tensor> load_numbered(const std::filesystem::path& folder, std::string_view stem);

/// Adds the files input_N.pb of `folder`, but for the inputs that `inputs` has already. A file
/// whose tensor has the name of an overridable weight is for that weight. The others are the
/// graph's inputs in order, and then, if they have no name, its overridable weights.
void add_data_set(const std::filesystem::path& folder, const Graph& graph,
                  std::vector<NamedTensor>& inputs);

/// Empty if they agree. Types, shapes, integers, strings, NaN, infinities and the sign of zero are
/// exact. Each part of a complex number is judged as a float.
std::string describe_difference(const Tensor& got, const Tensor& expected, Tolerance tolerance);

/// Runs every data set of the case. The library's errors become outcomes, and so does a
/// fallback, whatever `options.strict` says.
OnnxResult run_onnx_case(const OnnxCase& onnx_case, const SessionOptions& options,
                         Tolerance tolerance = {});

}  // namespace tercet::conformance
