// The tensors that a program derives from weights alone, computed once for all of a session's
// stages.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "core/backend.hpp"
#include "core/ir/program.hpp"

namespace tercet {

class DerivedWeights {
 public:
  /// Replaces the calls that read only constants with their results. A result is shared for as long
  /// as any compiled stage holds it.
  void fold(Program& program, const BackendPtr& cpu);

 private:
  /// Of constants and operators, with one output.
  using Recipe = Program;
  struct Result {
    Recipe recipe;
    View view;
    std::weak_ptr<Buffer> buffer;
  };

  Tensor result_of(Recipe recipe, const BackendPtr& cpu);

  std::multimap<const Buffer*, Result> results_;  // By the first weight in the recipe.
};

}  // namespace tercet
