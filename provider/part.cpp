#include "provider/part.hpp"

#include <malloc.h>

#include <algorithm>
#include <optional>

#include "core/base/fail.hpp"
#include "core/ir/graph.hpp"
#include "core/tensor/handles.hpp"
#include "provider/translation.hpp"
#include "scheduler/threads/thread_pool.hpp"

namespace tercet::provider {
namespace {

Tensor borrow(const Ort::ConstValue& value) {
  const Ort::TensorTypeAndShapeInfo given = value.GetTensorTypeAndShapeInfo();
  const TensorInfo info{static_cast<DataType>(given.GetElementType()), Dims(given.GetShape())};
  if (info.shape.product() == 0) return Tensor::empty(info);
  return Tensor::wrap(const_cast<void*>(value.GetTensorRawData()), info);
}

// These compare by memcmp.
std::string_view bytes_of(const Tensor& tensor) {
  const std::span<const std::byte> bytes = tensor.bytes();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

bool overlaps_any(const Tensor& tensor, const std::vector<NamedTensor>& inputs) {
  const TensorState& own = Internal::state(tensor);
  return std::ranges::any_of(inputs, [&](const NamedTensor& input) {
    const TensorState& other = Internal::state(input.tensor);
    return overlap(*own.buffer, own.view, *other.buffer, other.view);
  });
}

void for_each_on(Ort::KernelContext context, int count, const std::function<void(int)>& work) {
  using Work = std::function<void(int)>;
  const auto call = [](void* given, std::size_t number) {
    (*static_cast<const Work*>(given))(static_cast<int>(number));
  };
  context.ParallelFor(call, count, 0, const_cast<Work*>(&work));
}

}  // namespace

Part::Part(const Ort::ConstGraph& graph, const Ort::ConstNode& fused, const SessionOptions& options,
           const OrtLogger* logger, bool shares_threads)
    : OrtNodeComputeInfo{},
      session_(import_part(graph, fused), options),
      logger_(logger),
      shares_threads_(shares_threads) {
  const Values given = fused.GetInputs();
  const auto place_of = [&](const ValueInfo& input) -> std::size_t {
    const auto is_it = [&](const Ort::ConstValueInfo& each) {
      return each != nullptr && each.GetName() == input.name;
    };
    return std::ranges::find_if(given, is_it) - given.begin();
  };
  const GraphState& state = Internal::state(session_.graph());
  std::ranges::transform(state.inputs, std::back_inserter(input_places_), place_of);
  for (std::size_t i = 0; i < state.overridable_weights.size(); ++i) {
    const ValueInfo& weight = state.overridable_weights[i];
    weights_.push_back(
        {weight.name, place_of(weight),
         std::get<Tensor>(state.program.values[state.overridable_values[i]].source)});
  }
  log_new_warnings();

  ort_version_supported = kApiVersion;
  CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*,
                   void** state) noexcept -> OrtStatus* {
    *state = nullptr;
    return nullptr;
  };
  Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* context) noexcept {
    return status_of([&] { static_cast<Part*>(self)->run(Ort::KernelContext(context)); });
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) noexcept {};
}

// ONNX Runtime passes an overridable weight in every run, and does not say whose it is. Only the
// usual one has been packed.
std::vector<NamedTensor> Part::inputs_in(Ort::KernelContext context) const {
  std::vector<NamedTensor> inputs;
  inputs.reserve(input_places_.size());
  for (const std::size_t place : input_places_)
    inputs.push_back(
        {session_.graph().inputs()[inputs.size()].name, borrow(context.GetInput(place))});
  for (const auto& [name, place, usual] : weights_) {
    const Tensor given = borrow(context.GetInput(place));
    if (given.info() != usual.info() || bytes_of(given) != bytes_of(usual))
      inputs.push_back({name, given});
  }
  return inputs;
}

// Undefined if nothing reads the output.
Tensor Part::memory_for(Ort::KernelContext context, std::size_t output,
                        const TensorInfo& info) const {
  const Ort::UnownedValue value = context.GetOutput(output, info.shape.begin(), info.shape.size());
  if (value == nullptr) return {};
  Tensor memory = borrow(Ort::ConstValue(value));
  if (memory.type() != info.type) {
    fail(ErrorCode::InvalidType, "output {} is {}, but ONNX Runtime expects another type",
         quote(session_.graph().outputs()[output].name), info);
  }
  return memory;
}

// Outputs are copied if only the run finds their shapes, or if they were bound to an input's
// memory.
void Part::run(Ort::KernelContext context) {
  // malloc would keep the pages of ONNX Runtime's copy of the weights, which it has freed by now,
  // and then those that the first run needs only for packing.
  const bool is_first = !has_run_.exchange(true);
  if (is_first) malloc_trim(0);
  std::optional<BorrowedThreads> threads;
  if (shares_threads_) threads.emplace(std::bind_front(for_each_on, context));
  const std::vector<NamedTensor> inputs = inputs_in(context);
  std::vector<const std::byte*> offered(session_.graph().outputs().size());
  const auto offer = [&](std::size_t output, const TensorInfo& info) {
    Tensor memory = memory_for(context, output, info);
    if (!memory.defined() || overlaps_any(memory, inputs)) return Tensor();
    offered[output] = memory.bytes().data();
    return memory;
  };
  const std::vector<Tensor> outputs = session_.run(inputs, offer);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (offered[i] != nullptr && outputs[i].bytes().data() == offered[i]) continue;
    if (const Tensor memory = memory_for(context, i, outputs[i].info()); memory.defined())
      std::ranges::copy(outputs[i].bytes(), Internal::state(memory).buffer->host_data());
  }
  if (is_first) malloc_trim(0);
  log_new_warnings();
}

void Part::log_new_warnings() {
  std::vector<std::string> warnings = session_.warnings();
  for (const NodeFinding& each : session_.fallbacks())
    warnings.push_back(
        fmt::format("node {} ({}) runs on the CPU: {}", quote(each.node), each.op, each.reason));
  for (const std::string& warning : warnings) {
    const std::scoped_lock lock(logged_mutex_);
    if (logged_.insert(warning).second) log(logger_, ORT_LOGGING_LEVEL_WARNING, warning);
  }
}

}  // namespace tercet::provider
