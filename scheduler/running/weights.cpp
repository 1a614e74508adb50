#include "scheduler/running/weights.hpp"

#include "scheduler/direct.hpp"

namespace tercet {

BufferPtr DeviceWeights::copy_of(const BufferPtr& constant, Backend& cpu, Backend& gpu) {
  BufferPtr& copy = forms_[constant].on_gpu;
  if (copy) return copy;
  copy = copy_across({cpu, constant}, constant->size(), gpu);
  constant->set_aside();
  return copy;
}

BufferPtr DeviceWeights::packed(HostConstants constants, const View& view, const Packing& packing,
                                Backend& cpu, Backend& device) {
  const BufferPtr& constant = constants[packing.input];
  std::vector<Packed>& known = forms_[constant].packed;
  std::erase_if(known, [](const Packed& each) { return each.buffer.expired(); });
  for (const Packed& each : known) {
    if (each.device != &device || each.view != view || each.form != packing.form) continue;
    if (BufferPtr buffer = each.buffer.lock()) return buffer;
  }
  BufferPtr buffer = packing.pack(constants);
  constant->set_aside();
  if (!device.is_host()) buffer = copy_across({cpu, buffer}, buffer->size(), device);
  known.push_back({&device, view, packing.form, buffer});
  return buffer;
}

void DeviceWeights::prune() {
  std::erase_if(forms_, [](const auto& entry) { return entry.first.expired(); });
}

}  // namespace tercet
