// A session's constants as its kernels read them: packed and uploaded once, and shared by its
// plans.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/backend.hpp"

namespace tercet {

/// The GPU is the same in every call.
class DeviceWeights {
 public:
  /// The copy of the host buffer `constant` on a GPU.
  BufferPtr copy_of(const BufferPtr& constant, Backend& cpu, Backend& gpu);

  /// `view` of the packing's input, packed, on `device`.
  BufferPtr packed(HostConstants constants, const View& view, const Packing& packing, Backend& cpu,
                   Backend& device);

  /// Releases the copies of constants that no graph or plan holds any more.
  void prune();

 private:
  struct Packed {
    const Backend* device;
    View view;
    std::string form;
    std::weak_ptr<Buffer> buffer;  // A form may suit only some shapes, so it goes with their plans.
  };
  struct Forms {
    BufferPtr on_gpu;
    std::vector<Packed> packed;
  };

  std::map<std::weak_ptr<Buffer>, Forms, std::owner_less<>> forms_;
};

}  // namespace tercet
