#include "shaders/rows/row_work.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "shaders/launch/layout.hpp"

namespace tercet::shaders {
namespace {

// Cuts the axes [from, to) down to the least box that holds their elements `range`. Returns the
// number that the first of those has in the box.
std::int64_t cut_to(View& view, int from, int to, Range range) {
  std::int64_t first = range.begin;
  std::int64_t last = range.begin + range.count - 1;
  for (int axis = from; axis < to; ++axis) {
    const std::int64_t inner = view.shape.slice(axis + 1, to).product();
    const std::int64_t low = first / inner;
    view = sliced(view, axis, low, last / inner - low + 1);
    first -= low * inner;
    last -= low * inner;
    if (last >= inner) break;
  }
  return first;
}

View axes_of(const View& view, int from, int to) {
  return {view.type, view.shape.slice(from, to), view.strides.slice(from, to)};
}

}  // namespace

std::int64_t bindable_elements(DataType type, const GpuLimits& limits) {
  return binding_range(limits) / 4 * 3 / size_of(type);
}

Operand reserve(PassPlan& plan, const TensorInfo& info) {
  View view = View::dense(info);
  view.offset = plan.workspace_bytes / size_of(info.type);
  plan.workspace_bytes += divide_up(byte_size(info), kQuadBytes) * kQuadBytes;
  return {kWorkspaceSlot, view};
}

RowView::RowView(Operand whole, int term_rank) : whole_(whole) {
  const std::span<View> view(&whole_.view, 1);
  const int rank = whole_.view.rank();
  coalesce(view, rank - term_rank, rank);
  kept_rank_ = coalesce(view, 0, rank - term_rank);
}

bool RowView::prefers_across() const {
  if (rows() < 4) return false;
  if (length() < 4) return true;
  const std::int64_t term_stride = std::abs(whole_.view.strides.back());
  return term_stride > 1 && std::abs(whole_.view.strides[kept_rank_ - 1]) < term_stride;
}

std::int64_t RowView::bindable_terms(const GpuLimits& limits) const {
  const View& view = whole_.view;
  std::int64_t room = bindable_elements(view.type, limits);
  std::int64_t terms = 1;
  for (int axis = view.rank() - 1; axis >= kept_rank_; --axis) {
    const std::int64_t stride = std::abs(view.strides[axis]);
    const std::int64_t span = stride * (view.shape[axis] - 1);
    if (span > room) return terms * (room / stride + 1);
    room -= span;
    terms *= view.shape[axis];
  }
  return terms;
}

void RowView::add_to(ShaderLaunch& launch, const std::string& name, Range rows, Range terms) const {
  View part = whole_.view;
  const std::int64_t first_row = cut_to(part, 0, kept_rank_, rows);
  const std::int64_t first_term = cut_to(part, kept_rank_, part.rank(), terms);
  if (std::max(first_row + rows.count, first_term + terms.count) > INT32_MAX) {
    launch.operations =
        std::numeric_limits<double>::infinity();  // Has make_pass() cut or refuse it.
  }
  launch.operands.push_back({whole_.slot, part});
  launch.parameters.add_axes(name + "_rows", axes_of(part, 0, kept_rank_));
  launch.parameters.add_axes(name + "_terms", axes_of(part, kept_rank_, part.rank()));
  launch.parameters.add(name + "_first_row", first_row);
  launch.parameters.add(name + "_first_term", first_term);
  if (part.rank() == 0) return;
  const double share =
      static_cast<double>(rows.count * terms.count) / static_cast<double>(part.size());
  launch.bytes += share * memory_traffic(permuted(part, axes_by_stride(part)));
}

std::int64_t RowWork::chunks() const { return divide_up(length, chunk_length); }
std::int64_t RowWork::lines() const { return is_across ? divide_up(rows, 4) : rows; }

Pass RowWork::make(Shader shader, double operations_per_term,
                   const std::function<void(ShaderLaunch&, const RowPart&)>& describe,
                   const GpuLimits& limits) const {
  const auto describe_box = [&](const Box& box) {
    const std::int64_t first_term = box[1].begin * chunk_length;
    const RowPart part{
        box[0], box[1], {first_term, std::min(box[1].count * chunk_length, length - first_term)}};
    const std::int64_t line_count = divide_up(part.rows.count, is_across ? 4 : 1);
    ShaderLaunch launch;
    launch.parameters.add("is_across", is_across);
    launch.parameters.add("team_shift", team_shift);
    launch.parameters.add("row_count", part.rows.count);
    launch.parameters.add("line_count", line_count);
    launch.parameters.add_divisor("line_divisor", std::min<std::int64_t>(line_count, INT32_MAX));
    launch.parameters.add("chunk_length", chunk_length);
    launch.parameters.add("chunk_count", part.chunks.count);
    launch.parameters.add("term_count", part.terms.count);
    launch.invocations = line_count * part.chunks.count << team_shift;
    launch.operations =
        operations_per_term * static_cast<double>(part.rows.count * part.terms.count);
    describe(launch, part);
    return launch;
  };
  return make_pass(std::move(shader), work_axes({rows, chunks()}), describe_box, limits);
}

}  // namespace tercet::shaders
