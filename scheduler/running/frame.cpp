#include "scheduler/running/frame.hpp"

namespace tercet {

const BufferPtr& GrowingBuffer::with_room_for(std::size_t bytes, Backend& backend) {
  if (!buffer_ || buffer_->size() < bytes) {
    buffer_.reset();  // First, so that the two need not fit at once.
    buffer_ = backend.allocate(bytes);
  }
  return buffer_;
}

void Frame::unbind() {
  for (auto* sides : {&inputs, &outputs}) {
    for (std::vector<Port>& ports : *sides) {
      for (Port& port : ports) port.bound.reset();
    }
  }
  strings.clear();
  bindings.inputs.clear();
  bindings.output.reset();
  bindings.workspace.reset();
}

FramePool::Lease::Lease(FramePool& pool) : pool_(pool) {
  const std::scoped_lock lock(pool.mutex_);
  if (pool.idle_.empty()) {
    pool.idle_.reserve(++pool.count_);  // So that giving it back cannot fail.
    frame_ = std::make_unique<Frame>();
  } else {
    frame_ = std::move(pool.idle_.back());
    pool.idle_.pop_back();
  }
}

FramePool::Lease::~Lease() {
  frame_->unbind();
  const std::scoped_lock lock(pool_.mutex_);
  pool_.idle_.push_back(std::move(frame_));
}

}  // namespace tercet
