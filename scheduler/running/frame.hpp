// The memory that one run works in. It is kept from run to run, and only grows.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "core/backend.hpp"
#include "scheduler/compiling/run_values.hpp"

namespace tercet {

class GrowingBuffer {
 public:
  /// The contents are lost when it grows. `backend` is the same in every call.
  const BufferPtr& with_room_for(std::size_t bytes, Backend& backend);
  const BufferPtr& get() const { return buffer_; }

 private:
  BufferPtr buffer_;
};

/// A caller's tensor as the kernels see it: its own buffer, or else one to copy it through.
struct Port {
  BufferPtr bound;
  GrowingBuffer staging;
  bool is_staged = false;
};

/// The words in which a GPU's kernels report an overflow of float16: one for each step of a plan.
class OverflowFlags {
 public:
  /// Clears so many flags, unless they are known to be clear.
  void prepare(std::size_t count, Backend& gpu);
  void bind(std::size_t flag, Bindings& bindings) const;
  /// Waits for the kernels, and returns the flags that they have set.
  std::vector<std::size_t> take(Backend& gpu);

 private:
  GrowingBuffer buffer_;
  std::vector<std::byte> copy_;
  bool is_clear_ = false;
};

/// Each array is indexed by Side.
struct Frame {
  std::array<GrowingBuffer, 2> arenas;
  std::array<GrowingBuffer, 2> workspaces;
  std::array<std::vector<Port>, 2> inputs;
  std::array<std::vector<Port>, 2> outputs;
  std::vector<BufferPtr> strings;
  Bindings bindings;
  std::vector<BufferPtr> slices;  ///< One for each binding of a kernel.
  OverflowFlags overflows;

  RunValues values;
  std::vector<Tensor> stage_inputs;

  /// Moves one of the slices there.
  const BufferPtr& slice(std::size_t number, const BufferPtr& arena, std::size_t offset,
                         std::size_t bytes);

  /// Lets go of a plan's tensors and of all strings.
  void unbind();
};

/// A session's frames, which its plans share: as many as it has had runs at once.
class FramePool {
 public:
  /// A frame that no one else has, until the lease ends.
  class Lease {
   public:
    explicit Lease(FramePool& pool);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Frame& frame() { return *frame_; }

   private:
    FramePool& pool_;
    std::unique_ptr<Frame> frame_;
  };

  /// Releases the memory of the frames that are not in use.
  void release_idle();

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Frame>> idle_;
  std::size_t count_ = 0;
};

}  // namespace tercet
