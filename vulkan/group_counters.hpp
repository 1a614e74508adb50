// The words in which a job's dispatches count their finished groups. Each dispatch has its own, so
// that none needs a barrier for it. They only ever grow, which spares each job a write.
#pragma once

#include <cstdint>
#include <vector>

#include "vulkan/block.hpp"

namespace tercet::vulkan {

class GroupCounters {
 public:
  explicit GroupCounters(const ContextPtr& context);

  /// The binding for the job's next dispatch.
  VkDescriptorBufferInfo next();
  /// Once the job has finished: what all of them have counted, modulo 2^32. The next job may begin.
  std::uint32_t take_total();

 private:
  std::size_t words_apart_;
  std::vector<std::uint32_t> words_;  // As they were last read.
  Block block_;
  std::size_t used_ = 0;
};

}  // namespace tercet::vulkan
