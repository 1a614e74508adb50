// The host's view of a range of an OpenCL buffer.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "cl/api.hpp"

namespace tercet::opencl {

/// Without coherent memory the host sees a separate copy. Data then crosses only where OpenCL
/// promises that it does: inwards when mapping, and outwards when unmapping.
class Mapping {
 public:
  Mapping(const Api& cl, cl_command_queue queue, cl_mem buffer, cl_map_flags flags,
          std::size_t offset, std::size_t bytes, bool is_coherent);

  std::byte* data() { return copy_.empty() ? mapped_ : copy_.data(); }
  /// Only queues it.
  void unmap() const;

 private:
  const Api& cl_;
  cl_command_queue queue_;
  cl_mem buffer_;
  cl_map_flags flags_;
  std::byte* mapped_;
  std::vector<std::byte> copy_;
};

}  // namespace tercet::opencl
