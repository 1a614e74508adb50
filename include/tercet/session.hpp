// Running a graph on a device.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tercet/device.hpp"
#include "tercet/graph.hpp"
#include "tercet/tensor.hpp"

#pragma GCC visibility push(default)
namespace tercet {

/// Makes the nodes with this name run on this device. They are then not fused.
struct Pin {
  std::string node;
  std::string device;  ///< "cpu", or the session's GPU. Under "auto" it chooses that GPU.
};

/// How a session stores the tensors between its kernels.
enum class Precision {
  AsWritten,  ///< Each tensor has the type that the graph gives it.
  /// Float32 weights and activations are stored as float16, except those whose range may need
  /// float32. The inputs and outputs keep their types. A device with half-precision arithmetic also
  /// computes in it. If a value overflows, the request runs again with that value in
  /// float32, it stays so, and warnings() names the node.
  Float16,
};

/// Name the fields that you set: `{.device = "vulkan", .strict = true}`.
struct SessionOptions {
  /// A name that Device::open takes. A named GPU runs every node that it can. With "auto", each
  /// kernel runs on the CPU or on a hardware GPU, by their measured costs.
  std::string device = "auto";
  /// Makes it an error for a node to run on the CPU when a GPU was named, be it for lack of a
  /// kernel or after a failure of the device.
  bool strict = false;
  int threads = 0;       ///< See DeviceOptions.
  std::string limits{};  ///< See DeviceOptions.
  /// Checks each of the GPU's operators against the CPU, on the same inputs, and throws
  /// ErrorCode::ResultsDiffer for the first that is outside its error bound. The outputs must then
  /// have those operators' bits. Under "auto", the GPU runs all that it can. Without a GPU,
  /// warnings() says that nothing is verified. Slow.
  bool verify = false;
  /// Makes it an error if an input, or an output, would have to be copied. On a GPU, all must be
  /// there.
  bool zero_copy = false;
  std::vector<Pin> pins{};
  Precision precision = Precision::AsWritten;
  /// Kernels to keep off the GPU, named by their steps as in the trace or a conformance report:
  /// "exp_float32", "add_float32+matmul_float32". Any kernel with all of those steps runs on the
  /// CPU instead, or is not fused.
  std::vector<std::string> avoid{};
  std::string tuning_file{};  ///< See DeviceOptions.
  bool tune = false;          ///< See DeviceOptions.
  /// Allows Winograd's convolution where that is faster. It has an error bound of its own.
  bool winograd = true;
  /// With a run's number, it decides what ONNX's random operators give, on every device alike.
  std::uint64_t seed = 0;
};

/// `defaults`, changed by options that are written as text: {{"device", "vulkan"}, {"strict",
/// "1"}}. They are device, precision ("fp32" or "fp16"), threads, strict, verify, avoid (with
/// commas between its kernels), tuning_file, limits, winograd and seed. Any other is an error.
SessionOptions parse_session_options(const std::map<std::string, std::string>& text,
                                     SessionOptions defaults = {});

/// An input of Session::run.
struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// Gives a run the memory for the output of this number, or an undefined tensor to leave that to
/// the session. It is asked again, for the same type and shape, if the run is repeated after a
/// failure.
using OutputMemory = std::function<Tensor(std::size_t output, const TensorInfo& info)>;

/// Why a node does not run on the device that was asked for.
struct NodeFinding {
  enum class Kind {
    CannotRun,  ///< It runs nowhere.
    FallsBack,  ///< It runs on the CPU instead.
    Unchecked,  ///< check() could not tell without real inputs.
    Unreached,  ///< Its operator is supported, but check() could not work out its inputs.
  };

  Kind kind = Kind::CannotRun;
  std::string node;  ///< Its name in the model, or "#N" for its position if it has none.
  std::string op;    ///< "Conv".
  std::string reason;

  friend bool operator==(const NodeFinding&, const NodeFinding&) = default;
};

/// Every node of `graph` that would not run on `device`, found without running it.
std::vector<NodeFinding> check(const Graph& graph, const Device& device);

/// What check() may take for granted about an input: its values, or else only its shape.
struct KnownInput {
  std::string name;
  Dims shape{};  ///< Ignored if there are values.
  Tensor values{};
};

/// check(), for a run on such inputs. Given their values, it computes on the CPU those that decide
/// a shape or a branch, and skips the branches that are not taken.
std::vector<NodeFinding> check(const Graph& graph, const Device& device,
                               const std::vector<KnownInput>& inputs);

/// While it lives, the sessions that this thread runs call `check` between their kernels. What that
/// throws ends the run, and leaves the session fit for the next.
class InterruptCheck {
 public:
  explicit InterruptCheck(std::function<void()> check);
  InterruptCheck(const InterruptCheck&) = delete;
  InterruptCheck& operator=(const InterruptCheck&) = delete;
  ~InterruptCheck();

 private:
  std::function<void()> check_;
  const std::function<void()>* outer_;
};

/// A shared handle to a run that may not have ended.
class Event {
 public:
  /// Whether wait() would return, or throw, at once.
  bool is_done() const;
  /// Returns when the outputs are ready, or throws the run's error.
  void wait() const;

 private:
  friend class Session;
  struct State;
  explicit Event(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// Compiles a graph once, and runs it on inputs of any shape. Safe to use from several threads.
/// After fork(), a child may use it too, but finds its GPU failed.
class Session {
 public:
  /// Throws if the device cannot be opened, or the graph has an operator that Tercet lacks.
  explicit Session(const Graph& graph, const SessionOptions& options = {});
  /// Runs on `device`, such as an adopted one, in place of `options.device`. It is open already, so
  /// it is an error to ask for other limits, or of the CPU for other threads.
  Session(const Graph& graph, const Device& device, const SessionOptions& options);
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  /// Runs on inputs from any device, given in the graph's order. The outputs are new, contiguous
  /// tensors in the graph's order. They are on the CPU, unless an input is on the session's GPU:
  /// then they are there too, and run() does not wait for them.
  ///
  /// If the GPU fails or runs out of memory, the request runs again on the CPU: see warnings().
  std::vector<Tensor> run(const std::vector<Tensor>& inputs) const;
  /// The same, with the inputs given by name. They may include any of the graph's
  /// overridable_weights(). Each such set of names is compiled apart, and packs the other weights
  /// anew.
  std::vector<Tensor> run(const std::vector<NamedTensor>& inputs) const;
  /// The same, but the outputs are what `memory` gives, which must overlap no input. It is asked
  /// only if their shapes are known before the first kernel runs, and all tensors are strided.
  std::vector<Tensor> run(const std::vector<NamedTensor>& inputs, const OutputMemory& memory) const;

  /// run(), into tensors of the outputs' types and shapes that overlap no input. If all tensors are
  /// contiguous, a second such run allocates no memory.
  void run_into(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) const;

  /// run_into(), on a thread of the session's own, after the runs that were started before it.
  /// Leave the tensors' values alone until the event is done. Destroying the session waits for it.
  Event run_async(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) const;

  /// The one that it was made with.
  const Graph& graph() const;
  /// The GPU that it may use, or else the CPU.
  const Device& device() const;

  /// The nodes that have run on the CPU although a GPU was named.
  std::vector<NodeFinding> fallbacks() const;
  /// The device failures that were recovered from, each naming its cause, the nodes that
  /// overflowed float16, and a `verify` that has no GPU to check.
  std::vector<std::string> warnings() const;

 private:
  struct State;
  State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace tercet
#pragma GCC visibility pop
