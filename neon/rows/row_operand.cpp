#include "neon/rows/row_operand.hpp"

#include "neon/boxes.hpp"
#include "neon/strided_copy.hpp"

namespace tercet::neon {
namespace {

// Elements at even distances.
struct Progression {
  std::int64_t first;
  std::int64_t stride;
};

View coalesced_axes(const View& view, int from, int to) {
  View part{view.type, view.shape.slice(from, to), view.strides.slice(from, to)};
  coalesce({&part, 1}, 0, part.rank());
  return part;
}

// The elements `range` of `view`, if they lie along its last axis.
std::optional<Progression> progression_of(const View& view, Window range) {
  if (view.rank() == 0) return Progression{view.offset, 1};
  const std::int64_t stride = view.strides.back();
  if (view.rank() == 1) return Progression{view.offset + range.begin * stride, stride};
  const Box box = leading_box(view.shape, range);
  if (box.extents.back() != range.size()) return std::nullopt;
  return Progression{view.offset + offset_of(box.start, view.strides), stride};
}

bool repeats(const View& view, Window range) {
  const std::optional<Progression> elements = progression_of(view, range);
  return elements && elements->stride == 0;
}

Dims strides_of(const Box& box, std::int64_t innermost) {
  Dims strides = dense_strides(box.extents);
  for (std::int64_t& stride : strides) stride *= innermost;
  return strides;
}

// Calls `visit(box, position)` for boxes that cover `range`, where `position` counts from its
// start.
template <class Visit>
void for_each_box(const Dims& shape, Window range, const Visit& visit) {
  for (std::int64_t position = 0; position < range.size();) {
    const Box box = leading_box(shape, {range.begin + position, range.end});
    visit(box, position);
    position += box.extents.product();
  }
}

}  // namespace

RowOperand::RowOperand(const View& view, int term_rank, DataType lanes, bool by_columns)
    : rows_(coalesced_axes(view, 0, view.rank() - term_rank)),
      terms_(coalesced_axes(view, view.rank() - term_rank, view.rank())),
      element_size_(static_cast<std::int64_t>(size_of(view.type))),
      by_columns_(by_columns) {
  rows_.offset = view.offset;
  if (size_of(view.type) == size_of(lanes)) return;
  to_lanes_ = convert_function(view.type, lanes);
  from_lanes_ = convert_function(lanes, view.type);
}

std::optional<RowMatrix> RowOperand::contiguous_rows(std::byte* base, const RowTile& tile) const {
  if (by_columns_) return std::nullopt;
  const std::optional<Progression> rows = progression_of(rows_, tile.rows);
  const std::optional<Progression> terms = progression_of(terms_, tile.terms);
  if (!rows || !terms || (terms->stride != 1 && tile.terms.size() > 1)) return std::nullopt;
  return RowMatrix{base + (rows->first + terms->first) * element_size_, rows->stride, 1};
}

RowMatrix RowOperand::staged(const RowTile& tile, std::byte* buffer) const {
  if (by_columns_) return {buffer, 1, column_pitch(tile.rows.size())};
  return {buffer, tile.terms.size(), 1};
}

std::int64_t RowOperand::staged_size(const RowTile& tile) const {
  return tile.terms.size() * (by_columns_ ? column_pitch(tile.rows.size()) : tile.rows.size());
}

void RowOperand::copy(std::byte* base, const RowTile& tile, std::byte* buffer, bool is_read) const {
  const RowMatrix layout = staged(tile, buffer);
  const Dims strides = joined(rows_.strides, terms_.strides);
  for_each_box(rows_.shape, tile.rows, [&](const Box& rows, std::int64_t row) {
    for_each_box(terms_.shape, tile.terms, [&](const Box& terms, std::int64_t term) {
      const std::int64_t offset = offset_of(joined(rows.start, terms.start), strides);
      std::byte* const in_view = base + (rows_.offset + offset) * element_size_;
      std::byte* const in_buffer =
          buffer + (row * layout.row_stride + term * layout.term_stride) * element_size_;
      const Dims buffer_strides =
          joined(strides_of(rows, layout.row_stride), strides_of(terms, layout.term_stride));
      const Dims extents = joined(rows.extents, terms.extents);
      if (is_read) {
        copy_strided(in_view, strides, in_buffer, buffer_strides, extents, element_size_);
      } else {
        copy_strided(in_buffer, buffer_strides, in_view, strides, extents, element_size_);
      }
    });
  });
}

RowMatrix RowOperand::read(std::byte* base, const RowTile& tile, std::byte* buffer,
                           std::byte* spare) const {
  const std::optional<RowMatrix> rows = contiguous_rows(base, tile);
  const std::int64_t length = tile.terms.size();
  if (to_lanes_ == nullptr) {
    if (rows) return *rows;
    copy(base, tile, buffer, true);
  } else if (rows && (rows->row_stride == length || tile.rows.size() == 1)) {
    to_lanes_(rows->data, buffer, staged_size(tile));
  } else {
    copy(base, tile, spare, true);
    to_lanes_(spare, buffer, staged_size(tile));
  }
  return staged(tile, buffer);
}

RowMatrix RowOperand::read_broadcast(std::byte* base, RowTile tile, std::byte* buffer,
                                     std::byte* spare) const {
  const bool has_one_row = repeats(rows_, tile.rows);
  const bool has_one_term = repeats(terms_, tile.terms);
  if (has_one_row) tile.rows.end = tile.rows.begin + 1;
  if (has_one_term) tile.terms.end = tile.terms.begin + 1;
  const RowMatrix matrix = read(base, tile, buffer, spare);
  return {matrix.data, has_one_row ? 0 : matrix.row_stride, has_one_term ? 0 : matrix.term_stride};
}

RowMatrix RowOperand::place(std::byte* base, const RowTile& tile, std::byte* buffer) const {
  if (from_lanes_ != nullptr) return staged(tile, buffer);
  return contiguous_rows(base, tile).value_or(staged(tile, buffer));
}

void RowOperand::write(const RowMatrix& results, std::byte* base, const RowTile& tile,
                       std::byte* spare) const {
  const std::optional<RowMatrix> rows = contiguous_rows(base, tile);
  if (from_lanes_ == nullptr) {
    if (!rows) copy(base, tile, results.data, false);
  } else if (rows && (rows->row_stride == tile.terms.size() || tile.rows.size() == 1)) {
    from_lanes_(results.data, rows->data, staged_size(tile));
  } else {
    from_lanes_(results.data, spare, staged_size(tile));
    copy(base, tile, spare, false);
  }
}

}  // namespace tercet::neon
