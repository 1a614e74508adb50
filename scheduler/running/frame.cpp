#include "scheduler/running/frame.hpp"

#include <utility>

namespace tercet {

const BufferPtr& GrowingBuffer::with_room_for(std::size_t bytes, Backend& backend) {
  if (!buffer_ || buffer_->size() < bytes) {
    buffer_.reset();  // First, so that the two need not fit at once.
    buffer_ = backend.allocate(bytes);
  }
  return buffer_;
}

void OverflowFlags::prepare(std::size_t count, Backend& gpu) {
  const std::size_t bytes = count * kGpuOffsetAlignment;
  if (std::exchange(is_clear_, false) && bytes <= copy_.size()) return;
  copy_.assign(bytes, {});
  gpu.upload(copy_, buffer_.with_room_for(bytes, gpu), 0);
}

void OverflowFlags::bind(std::size_t flag, Bindings& bindings) const {
  bindings.overflows = buffer_.get();
  bindings.overflow_offset = flag * kGpuOffsetAlignment;
}

std::vector<std::size_t> OverflowFlags::take(Backend& gpu) {
  gpu.download(buffer_.get(), 0, copy_);
  std::vector<std::size_t> set;
  for (std::size_t at = 0; at < copy_.size(); at += kGpuOffsetAlignment) {
    if (copy_[at] != std::byte{}) set.push_back(at / kGpuOffsetAlignment);
  }
  is_clear_ = set.empty();
  return set;
}

const BufferPtr& Frame::slice(std::size_t number, const BufferPtr& arena, std::size_t offset,
                              std::size_t bytes) {
  while (slices.size() <= number) slices.push_back(std::make_shared<BufferSlice>());
  static_cast<BufferSlice&>(*slices[number]).move_to(arena, offset, bytes);
  return slices[number];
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
  bindings.overflows.reset();
  bindings.overflow_offset = 0;
  bindings.constants = {};
}

void FramePool::release_idle() {
  const std::scoped_lock lock(mutex_);
  count_ -= idle_.size();
  idle_.clear();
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
  frame_->stage_inputs.clear();
  frame_->values.release();
  const std::scoped_lock lock(pool_.mutex_);
  pool_.idle_.push_back(std::move(frame_));
}

}  // namespace tercet
