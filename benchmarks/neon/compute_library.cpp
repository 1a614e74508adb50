#include <arm_compute/runtime/NEON/functions/NEArgMinMaxLayer.h>
#include <arm_compute/runtime/NEON/functions/NEElementwiseUnaryLayer.h>
#include <arm_compute/runtime/NEON/functions/NESelect.h>
#include <arm_compute/runtime/NEON/functions/NESoftmaxLayer.h>
#include <arm_compute/runtime/Scheduler.h>
#include <arm_compute/runtime/Tensor.h>

#include <cstring>
#include <deque>

#include "peers.hpp"

namespace tercet::benchmarks {
namespace {

namespace acl = arm_compute;

// Its axes count from the innermost, and it may pad each row.
class Layer {
 public:
  explicit Layer(const Workload& workload) {
    for (const Tensor& input : workload.inputs) {
      const auto type = input.type() == DataType::Bool ? acl::DataType::U8 : acl::DataType::F32;
      const acl::TensorShape shape(input.shape()[1], input.shape()[0]);
      inputs_.emplace_back().allocator()->init({shape, 1, type});
    }
    if (workload.job != Job::ArgMaxInner && workload.job != Job::ArgMaxOuter)
      output_.allocator()->init(*inputs_.back().allocator()->info().clone());
    configure(workload.job);
    output_.allocator()->allocate();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      inputs_[i].allocator()->allocate();
      compute_into(Copy{}, {workload.inputs[i]}, view_of(inputs_[i], workload.inputs[i].type()));
    }
  }

  void run() { function_->run(); }

  Tensor result() const {
    const bool has_floats = output_.info()->data_type() == acl::DataType::F32;
    return view_of(output_, has_floats ? DataType::Float : DataType::Int32);
  }

 private:
  static Tensor view_of(const acl::Tensor& tensor, DataType type) {
    const acl::ITensorInfo& info = *tensor.info();
    const auto extent = [&](int axis) { return static_cast<std::int64_t>(info.dimension(axis)); };
    return Tensor::wrap(tensor.buffer() + info.offset_first_element_in_bytes(),
                        {type, {extent(1), extent(0)}},
                        {info.strides_in_bytes()[1], info.strides_in_bytes()[0]});
  }

  template <class Function, class... Arguments>
  void use(Arguments... arguments) {
    auto function = std::make_unique<Function>();
    function->configure(arguments...);
    function_ = std::move(function);
  }

  void configure(Job job) {
    constexpr auto kArgMax = acl::ReductionOperation::ARG_IDX_MAX;
    acl::Tensor* const x = &inputs_[0];
    switch (job) {
      case Job::Exp: return use<acl::NEExpLayer>(x, &output_);
      case Job::Log: return use<acl::NELogLayer>(x, &output_);
      case Job::Sin: return use<acl::NESinLayer>(x, &output_);
      case Job::Select: return use<acl::NESelect>(x, &inputs_[1], &inputs_[2], &output_);
      case Job::ArgMaxInner: return use<acl::NEArgMinMaxLayer>(x, 0, &output_, kArgMax);
      case Job::ArgMaxOuter: return use<acl::NEArgMinMaxLayer>(x, 1, &output_, kArgMax);
      default: return use<acl::NESoftmaxLayer>(x, &output_);
    }
  }

  std::deque<acl::Tensor> inputs_;
  acl::Tensor output_;
  std::unique_ptr<acl::IFunction> function_;
};

}  // namespace

Contender in_compute_library(const Workload& workload) {
  acl::Scheduler::set(acl::Scheduler::Type::ST);
  const auto layer = std::make_shared<Layer>(workload);
  return {[=] { layer->run(); }, [=] { return layer->result(); }};
}

}  // namespace tercet::benchmarks
