// A part of a model, which ONNX Runtime runs as one node.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "provider/runtime.hpp"
#include "tercet/session.hpp"

namespace tercet::provider {

class Part : public OrtNodeComputeInfo {
 public:
  /// If `shares_threads`, its kernels run on ONNX Runtime's threads.
  Part(const Ort::ConstGraph& graph, const Ort::ConstNode& fused, const SessionOptions& options,
       const OrtLogger* logger, bool shares_threads);

 private:
  /// A weight that the model also lists as an input.
  struct Weight {
    std::string name;
    std::size_t place;
    Tensor usual;
  };

  void run(Ort::KernelContext context);
  std::vector<NamedTensor> inputs_in(Ort::KernelContext context) const;
  Tensor memory_for(Ort::KernelContext context, std::size_t output, const TensorInfo& info) const;
  void log_new_warnings();

  Session session_;
  std::vector<std::size_t> input_places_;  // Among the fused node's, for each of the session's.
  std::vector<Weight> weights_;
  const OrtLogger* logger_;
  bool shares_threads_;
  std::atomic<bool> has_run_ = false;
  std::mutex logged_mutex_;
  std::set<std::string> logged_;
};

}  // namespace tercet::provider
