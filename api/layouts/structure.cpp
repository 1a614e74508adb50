#include "api/layouts/structure.hpp"

#include "api/layouts/boundary.hpp"
#include "core/base/fail.hpp"
#include "core/base/forks.hpp"
#include "core/trace/recorder.hpp"
#include "scheduler/direct.hpp"
#include "tercet/functions.hpp"

namespace tercet {

using layouts::Derived;
using layouts::Pattern;
using layouts::StructurePtr;

namespace {

// Row-major places must fit 64 bits. The elements that are stored have the usual limit.
constexpr std::int64_t kMaxSparseElements = std::int64_t{1} << 62;

Tensor moved(const Tensor& array, const Device& device) {
  return array.defined() ? array.to(device) : array;
}

bool same_indices(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape()) return false;
  if (a.size() == 0) return true;
  return a.type() == b.type() ? same_contents(a, b)
                              : same_contents(cast(a, DataType::Int64), cast(b, DataType::Int64));
}

Dims channel_blocked_shape(const Pattern& pattern, const Dims& values) {
  const std::int64_t channels = pattern.shape[0];
  const std::int64_t width = pattern.block[0];
  if (values.size() < 3 || values.back() != width || values[1] != (channels + width - 1) / width) {
    reject("values has shape {}, but {} channels in blocks of {} need [N, {}, ..., {}]", values,
           channels, width, (channels + width - 1) / width, width);
  }
  Dims shape = values.slice(0, values.size() - 1);
  shape[1] = channels;
  return shape;
}

Dims shape_with(const Structure& structure, const Dims& values) {
  const Pattern& pattern = structure.pattern();
  if (pattern.layout == Layout::Mkldnn) return channel_blocked_shape(pattern, values);
  const Dims leading = pattern.value_axes();
  // A symbolic structure's count of entries is checked for each plan.
  if (values.size() < leading.size() ||
      (!structure.is_symbolic() && values.slice(0, leading.size()) != leading)) {
    reject("values has shape {}; it must start with {}", values, leading);
  }
  const Dims shape = layouts::joined(pattern.shape, values.slice(leading.size(), values.size()));
  if (pattern.layout != Layout::Jagged) layouts::check_sparse_shape(shape);
  return shape;
}

}  // namespace

Device Structure::device() const {
  return (pattern_.offsets.defined() ? pattern_.offsets : pattern_.indices).device();
}

Derived Structure::remembered(const std::string& key, const std::function<Derived()>& make) const {
  if (key.empty()) return make();
  {
    const std::scoped_lock lock(fork_safe_mutex());
    if (const auto found = kept_.find(key); found != kept_.end()) return found->second;
  }
  const Derived made = make();  // If two threads get here, the first to finish wins.
  const std::scoped_lock lock(fork_safe_mutex());
  return kept_.try_emplace(key, made).first->second;
}

Derived Structure::arrays() const {
  Derived own{nullptr, pattern_.offsets, pattern_.indices};
  if (!is_symbolic()) return own;
  return remembered("arrays", [&] {
    return recorder_->record(own, [step = step_](const layouts::Run& run) {
      return run.steps[step].structure->arrays();
    });
  });
}

Derived Structure::derive(std::string_view name, const std::string& key,
                          const layouts::Recipe& recipe) const {
  return remembered(key, [&] {
    if (is_symbolic()) {
      return recorder_->record(recipe(pattern_), [=, step = step_](const layouts::Run& run) {
        return run.steps[step].structure->derive(name, key, recipe);
      });
    }
    const Pattern host = pattern_.on_host();
    const Derived made = [&] {
      const trace::Span span(trace::Category::Kernel, name, "cpu");
      check_pattern(host);  // The caller still holds the arrays, and might have changed them.
      return recipe(host);
    }();
    const Device home = device();
    return Derived{made.structure ? made.structure->to(home) : nullptr, moved(made.offsets, home),
                   moved(made.positions, home), moved(made.order, home)};
  });
}

StructurePtr Structure::to(const Device& target) const {
  if (is_symbolic() || pattern_.layout == Layout::Mkldnn ||
      share_memory(*Internal::backend(device()), *Internal::backend(target)))
    return shared_from_this();
  Pattern pattern = pattern_;
  pattern.offsets = moved(pattern.offsets, target);
  pattern.indices = moved(pattern.indices, target);
  const auto copy = std::make_shared<Structure>(std::move(pattern));
  copy->origin_ = origin_;
  return copy;
}

void Structure::expect_order_as_given() const {
  if (is_symbolic()) recorder_->expect_sorted(step_);
}

void Structure::expect_same_as(const Structure& other) const {
  if (origin_ == other.origin_) return;
  const Pattern& theirs = other.pattern_;
  if (pattern_.layout != theirs.layout || pattern_.block != theirs.block) {
    reject(
        "the tensors have layouts {} and {}, with blocks {} and {}; convert one with to_layout()",
        pattern_.layout, theirs.layout, pattern_.block, theirs.block);
  }
  if (is_symbolic() || other.is_symbolic())
    return (is_symbolic() ? recorder_ : other.recorder_)->expect_same(*this, other);
  const Pattern a = pattern_.on_host();
  const Pattern b = theirs.on_host();
  if (a.shape != b.shape || !same_indices(a.offsets, b.offsets) ||
      !same_indices(a.indices, b.indices)) {
    reject("the tensors store different elements; give one the other's with to_layout_of()");
  }
}

namespace layouts {

void check_sparse_shape(const Dims& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) reject("shape {} has a negative extent", shape);
    if (extent > kMaxElements || extent > kMaxSparseElements / count)
      reject("shape {} is above the limit of 2^40 on an axis, or 2^62 in all", shape);
    count *= std::max<std::int64_t>(extent, 1);
  }
}

const StructuredTensor& structured_of(const Tensor& x) {
  if (const StructuredTensor* structured = Internal::structured(x)) return *structured;
  reject("the tensor is {}, so it has no arrays", x.defined() ? "Strided" : "undefined");
}

Tensor compose(const StructurePtr& structure, const Tensor& values) {
  const Pattern& pattern = structure->pattern();
  const bool is_recorded = Internal::state(values).builder != nullptr;
  if (values.type() == DataType::String && pattern.layout != Layout::Jagged)
    fail(ErrorCode::InvalidType, "strings have no zero, so they cannot be {}", pattern.layout);
  const Dims shape = shape_with(*structure, values.shape());
  const LayoutOptions options{pattern.block, pattern.index_type(),
                              is_sparse(pattern.layout) ? shape.size() - pattern.rank() : 0};
  const StructurePtr placed = is_recorded ? structure : structure->to(values.device());
  return Internal::tensor({.view = {values.type(), shape},
                           .structured = std::make_shared<const StructuredTensor>(
                               StructuredTensor{pattern.layout, options, placed, values})});
}

bool is_symbolic(const Tensor& x) {
  const StructuredTensor* structured = Internal::structured(x);
  if (structured == nullptr) return Internal::state(x).builder != nullptr;
  return structured->structure->is_symbolic() || is_symbolic(structured->values);
}

}  // namespace layouts
}  // namespace tercet
