// A pattern that tensors share, and the index arrays that the CPU derives from it.
//
// Values never leave their device: whatever depends on the indices alone is worked out here, and
// operators then gather or fold the values by it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "api/layouts/pattern.hpp"
#include "core/tensor/handles.hpp"

namespace tercet {
namespace layouts {

class BoundaryRecorder;
using StructurePtr = std::shared_ptr<const Structure>;

/// Any of these may be absent, but which must not depend on the indices' values, unless they have
/// duplicates.
struct Derived {
  StructurePtr structure{};
  Tensor offsets{};
  Tensor positions{};
  Tensor order{};  ///< For each new element, the number of the old one.
};

/// From a checked pattern on the host, to arrays on the host.
using Recipe = std::function<Derived(const Pattern&)>;

}  // namespace layouts

/// Immutable, and safe on any thread. Inside Graph::capture, an input's structure is symbolic: it
/// has the pattern of a small example, and what is derived from it is derived again for each run.
class Structure : public std::enable_shared_from_this<Structure> {
 public:
  explicit Structure(layouts::Pattern pattern) : pattern_(std::move(pattern)) {}
  Structure(layouts::Pattern example, std::shared_ptr<layouts::BoundaryRecorder> recorder, int step)
      : pattern_(std::move(example)), recorder_(std::move(recorder)), step_(step) {}

  const layouts::Pattern& pattern() const { return pattern_; }
  bool is_symbolic() const { return recorder_ != nullptr; }
  /// Of a symbolic structure: the recorder's step that gives it.
  int step() const { return step_; }

  /// The pattern's offsets, and its indices as the positions.
  layouts::Derived arrays() const;

  /// What `recipe` gives, on this structure's device. The result is kept under `key`, unless that
  /// is empty. `name` is for the trace.
  layouts::Derived derive(std::string_view name, const std::string& key,
                          const layouts::Recipe& recipe) const;

  layouts::StructurePtr to(const Device& target) const;

  /// For a caller that gets to see the order of the entries.
  void expect_order_as_given() const;

  /// Throws unless the two name the same elements in the same order.
  void expect_same_as(const Structure& other) const;

 private:
  layouts::Derived remembered(const std::string& key,
                              const std::function<layouts::Derived()>& make) const;
  Device device() const;

  layouts::Pattern pattern_;
  std::shared_ptr<layouts::BoundaryRecorder> recorder_;
  int step_ = -1;
  std::shared_ptr<const void> origin_ =
      std::make_shared<char>();                           // Copies on other devices share it.
  mutable std::map<std::string, layouts::Derived> kept_;  // Guarded by fork_safe_mutex().
};

namespace layouts {

/// Throws if an extent is negative, or they are too large together.
void check_sparse_shape(const Dims& shape);

/// Throws if x is undefined or Strided.
const StructuredTensor& structured_of(const Tensor& x);
inline const Structure& structure_of(const Tensor& x) { return *structured_of(x).structure; }
inline const Tensor& values_of(const Tensor& x) { return structured_of(x).values; }
inline const Pattern& pattern_of(const Tensor& x) { return structure_of(x).pattern(); }

/// Throws if the values do not fit the structure.
Tensor compose(const StructurePtr& structure, const Tensor& values);

/// x's structure over values that were computed from its own.
inline Tensor composed_like(const Tensor& x, const Tensor& values) {
  return compose(structured_of(x).structure, values);
}

bool is_symbolic(const Tensor& x);

}  // namespace layouts
}  // namespace tercet
