// The kernel contract of Arm Compute Library, for applications that bring their own threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tercet/error.hpp"
#include "tercet/operators.hpp"
#include "tercet/tensor.hpp"

#pragma GCC visibility push(default)
namespace tercet {

/// The work items [begin, end) of a kernel. Each item writes its own part of the output. In a
/// parallelisable elementwise kernel or reduction, item i is output element i in row-major order;
/// in matmul and convolution it is a tile.
struct Window {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }

  /// Part number `part` of `parts` nearly equal ones, which together cover the window.
  Window split(std::int64_t part, std::int64_t parts) const;

  friend bool operator==(const Window&, const Window&) = default;
};

/// An operator bound to its tensors, which it keeps alive. It may be run any number of times.
class Kernel {
 public:
  Kernel(Kernel&&) noexcept;
  Kernel& operator=(Kernel&&) noexcept;
  ~Kernel();

  /// As in the trace: "select_float32".
  const std::string& name() const;
  /// All of its work.
  Window window() const;

  /// Whether parts of the window may be run, in any order and from any threads at once. False on a
  /// GPU, and for work that takes several passes, such as one very long row of a reduction.
  bool is_parallelisable() const;

  /// The working memory that each concurrent run() needs. Any alignment will do.
  std::size_t scratch_bytes() const;

  /// Computes `window` on the calling thread, or queues it on the GPU. Throws if it is outside
  /// window(), or is only a part of it and the kernel is not parallelisable.
  void run(Window window, std::span<std::byte> scratch) const;

 private:
  friend Kernel configure(const Operator&, const std::vector<Tensor>&, Tensor&);
  struct State;
  explicit Kernel(std::unique_ptr<State> state);
  const State& state() const;

  std::unique_ptr<State> state_;
};

/// Whether `op` takes these inputs and gives `output`. An Undefined output matches any result.
/// With inputs that are not Strided it speaks for compute() alone, as configure() takes none.
Status validate(const Operator& op, const std::vector<TensorInfo>& inputs,
                const TensorInfo& output = {}) noexcept;

/// validate(), and whether `device` itself computes `op` on contiguous inputs. If not, the status
/// is Unsupported, with the reason.
Status validate_on(const Device& device, const Operator& op, const std::vector<TensorInfo>& inputs,
                   const TensorInfo& output = {}) noexcept;

/// Binds `op` to Strided tensors on one device. An undefined `output` is allocated. A given one
/// must be contiguous and apart from the inputs, except that an elementwise operator may write to a
/// strided view, or in place over an input with the same element size and strides (on a GPU, only
/// if contiguous or of 32 bits or more). A kernel never falls back to the CPU: what the device
/// cannot compute is an error.
Kernel configure(const Operator& op, const std::vector<Tensor>& inputs, Tensor& output);

}  // namespace tercet
#pragma GCC visibility pop
