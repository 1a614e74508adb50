#include "cl/mapping.hpp"

#include <algorithm>

namespace tercet::opencl {

Mapping::Mapping(const Api& cl, cl_command_queue queue, cl_mem buffer, cl_map_flags flags,
                 std::size_t offset, std::size_t bytes, bool is_coherent)
    : cl_(cl), queue_(queue), buffer_(buffer), flags_(flags), copy_(is_coherent ? 0 : bytes) {
  cl_int status = CL_SUCCESS;
  mapped_ = static_cast<std::byte*>(cl.clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset,
                                                          bytes, 0, nullptr, nullptr, &status));
  check(status, "map a buffer");
  if (flags != CL_MAP_WRITE_INVALIDATE_REGION) std::copy_n(mapped_, copy_.size(), copy_.data());
}

void Mapping::unmap() const {
  if (flags_ != CL_MAP_READ) std::copy_n(copy_.data(), copy_.size(), mapped_);
  check(cl_.clEnqueueUnmapMemObject(queue_, buffer_, mapped_, 0, nullptr, nullptr),
        "unmap a buffer");
}

}  // namespace tercet::opencl
