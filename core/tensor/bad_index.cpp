#include "core/tensor/bad_index.hpp"

#include "core/base/fail.hpp"

namespace tercet {

void BadIndex::raise() const {
  reject("index {} is out of range for an axis of extent {}; it must be {} to {}", index, extent,
         -extent, extent - 1);
}

void forget_bad_indices(Backend& backend, const Buffer& buffer, std::size_t bytes) {
  if (backend.is_host()) return;
  const bool is_only_a_part = bytes + kGpuBufferPadding <= buffer.size();
  if (auto* keeper = dynamic_cast<BadIndexKeeper*>(&backend))
    keeper->forget_bad_indices(buffer, is_only_a_part);
}

void raise_bad_index(Backend& backend, const Buffer& buffer) {
  if (auto* keeper = dynamic_cast<BadIndexKeeper*>(&backend)) keeper->raise_bad_index(buffer);
}

void raise_bad_index_for_caller(Backend& backend) {
  if (auto* keeper = dynamic_cast<BadIndexKeeper*>(&backend)) keeper->raise_bad_index_for_caller();
}

}  // namespace tercet
