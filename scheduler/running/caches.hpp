// A decoder's cache: an output that is an input with rows added, and that the caller feeds back.
//
// The first such output is an ordinary tensor, which remembers where it came from. Once it is fed
// back, its successors have the growing axis outermost, in memory with room to spare, and each is
// the start of the next. Rows are never changed, and only one run gets to add to a given end:
// another that is fed the same tensor starts from a copy.
#pragma once

#include <optional>

#include "core/ir/graph.hpp"
#include "core/tensor/handles.hpp"

namespace tercet {

/// Where a cache is fed: which value of which graph, and the axis along which it grows there.
struct CacheSite {
  const GraphState* graph;
  int value;
  int axis;

  friend bool operator==(const CacheSite&, const CacheSite&) = default;
};

/// The view of it that has that axis in front.
Tensor with_axis_in_front(const Tensor& tensor, int axis);

/// An ordinary output, made known as that site's.
Tensor as_cache_of(const CacheSite& site, const Tensor& output);

/// If the input is a cache that came from there: itself, or a copy, with its axis outermost.
std::optional<Tensor> returning_cache(const Tensor& input, const GraphState& graph, int value);

bool has_returned_to(const CacheSite& site, const Tensor& input);

/// One run's addition to a cache that has returned.
class CacheExtension {
 public:
  /// `present` is the output's type and shape. Kernels write it on `worker`, and the caller gets it
  /// on `home`.
  CacheExtension(const Tensor& past, const TensorInfo& present, const BackendPtr& worker,
                 const BackendPtr& home);

  /// For the kernels. The second has its axis in front.
  Tensor past() const;
  Tensor present() const;

  /// Once they have run. It moves only the new rows.
  Tensor deliver() const;

 private:
  std::shared_ptr<const Lineage> lineage_;
  TensorInfo past_;
  TensorInfo present_;
};

}  // namespace tercet
