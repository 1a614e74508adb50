// The named settings of a composite.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tercet/tensor.hpp"

namespace tercet {

struct Attribute {
  /// Some writers leave out a value that is zero or empty, and its type with it.
  struct Zero {};
  /// Of a kind that no definition takes, such as a graph.
  struct Other {};

  std::string name;
  std::variant<Zero, std::int64_t, float, std::string, Tensor, std::vector<std::int64_t>,
               std::vector<float>, std::vector<std::string>, Other>
      value;
};

using Attributes = std::vector<Attribute>;

inline std::vector<std::int64_t> as_list(const Dims& dims) { return {dims.begin(), dims.end()}; }

/// It notes which attributes were asked for, since ignoring one could give a wrong result. Asking
/// for one of another type is an error.
class AttributeReader {
 public:
  /// `results` are the operation's. Both must outlive the reader.
  AttributeReader(const Attributes& attributes, std::int64_t opset,
                  std::span<const int> results = {})
      : attributes_(attributes), opset_(opset), results_(results), was_read_(attributes.size()) {}

  std::int64_t opset() const { return opset_; }
  /// Those that the node lists, with any that it leaves out.
  int output_count() const { return static_cast<int>(results_.size()); }
  bool names_output(int index) const { return results_[index] >= 0; }
  /// The number of that value, which no other node of the graph has.
  int first_result() const { return results_.empty() ? -1 : results_[0]; }

  std::optional<std::int64_t> integer(std::string_view name);
  std::optional<float> real(std::string_view name);
  std::optional<std::string_view> text(std::string_view name);
  /// It must not be written to.
  std::optional<Tensor> tensor(std::string_view name);
  std::optional<std::vector<std::int64_t>> integers(std::string_view name);
  std::optional<std::vector<float>> reals(std::string_view name);
  std::optional<std::vector<std::string_view>> texts(std::string_view name);

  bool flag(std::string_view name, bool fallback);
  /// Empty if absent.
  Dims dims(std::string_view name);

  const Attributes& all() const { return attributes_; }

  /// For an attribute that cannot affect the result.
  void ignore(std::string_view name) { find(name); }

  /// Throws Unsupported if an attribute was never asked for.
  void expect_all_read() const;

 private:
  const Attribute* find(std::string_view name);
  template <class T>
  const T* find_as(std::string_view name);

  const Attributes& attributes_;
  std::int64_t opset_;
  std::span<const int> results_;
  std::vector<bool> was_read_;
};

[[noreturn]] void reject_missing_attribute(std::string_view name);

template <class T>
T required(std::optional<T> value, std::string_view name) {
  if (!value) reject_missing_attribute(name);
  return *std::move(value);
}

}  // namespace tercet
