// The routines of a group of equal tasks at one plan's extents, and each task's constants as they
// read them.
#pragma once

#include <memory>
#include <vector>

#include "scheduler/compiling/compiled_stage.hpp"
#include "scheduler/running/weights.hpp"
#include "scheduler/settings.hpp"

namespace tercet {

/// Copies share everything.
class PreparedGroup {
 public:
  /// For each input of one launch.
  struct Constants {
    std::vector<BufferPtr> bound;    ///< Packed, and on the device. Null if it is no constant.
    std::vector<BufferPtr> on_host;  ///< Empty unless something is packed.
  };

  /// It takes the constants of `earlier`, the same group in another plan, if those suit.
  PreparedGroup(const CompiledStage& compiled, int group, const ExtentValues& extents,
                const Targets& targets, DeviceWeights& weights, const PreparedGroup* earlier);

  const PreparedOperator& prepared() const { return *prepared_; }
  const Constants& constants_of(int member, std::size_t part) const {
    return (*constants_)[member * prepared_->parts().size() + part];
  }

  /// About what its routines take of the host's memory.
  std::size_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<const PreparedOperator> prepared_;
  std::shared_ptr<const std::vector<Constants>> constants_;
  std::size_t bytes_ = 0;
};

/// For an error: its first node, and how many are fused with that.
std::string describe_task(const Provenance& provenance);

}  // namespace tercet
