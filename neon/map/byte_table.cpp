#include "neon/map/byte_table.hpp"

#include <numeric>

#include "neon/map/evaluator.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/map/byte_table.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

#if HWY_ARCH_ARM_A64
// tbl reads 64 entries, and gives 0 for an index beyond them. GCC 12 would load its four registers
// anew each time, so the loop is assembly.
std::size_t look_up_vectors(const ByteTable::Entries& entries, const std::uint8_t* from,
                            std::uint8_t* to, std::size_t count) {
  const std::size_t whole = count / kPackLanes * kPackLanes;
  if (whole == 0) return 0;
  const std::uint8_t* quarter = entries.data();
  std::size_t left = whole;
  asm volatile(R"(
    ld1 {v16.16b-v19.16b}, [%[quarter]], #64
    ld1 {v20.16b-v23.16b}, [%[quarter]], #64
    ld1 {v24.16b-v27.16b}, [%[quarter]], #64
    ld1 {v28.16b-v31.16b}, [%[quarter]]
    movi v4.16b, #64
  1:
    ldr q0, [%[from]], #16
    subs %[left], %[left], #16
    sub v1.16b, v0.16b, v4.16b
    tbl v0.16b, {v16.16b-v19.16b}, v0.16b
    sub v2.16b, v1.16b, v4.16b
    tbl v1.16b, {v20.16b-v23.16b}, v1.16b
    sub v3.16b, v2.16b, v4.16b
    tbl v2.16b, {v24.16b-v27.16b}, v2.16b
    tbl v3.16b, {v28.16b-v31.16b}, v3.16b
    orr v0.16b, v0.16b, v1.16b
    orr v2.16b, v2.16b, v3.16b
    orr v0.16b, v0.16b, v2.16b
    str q0, [%[to]], #16
    b.ne 1b)"
               : [quarter] "+r"(quarter), [from] "+r"(from), [to] "+r"(to), [left] "+r"(left)
               :
               : "cc", "memory", "v0", "v1", "v2", "v3", "v4", "v16", "v17", "v18", "v19", "v20",
                 "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31");
  return whole;
}
#else
using Bytes = Vector<std::uint8_t>;
constexpr Tag<std::uint8_t> kBytes;

// pshufb reads 16 entries, and gives 0 for a negative index. So in each half of the table, an index
// meets its own row and all before it, and each row is kept as its difference from the last.
class Lookup {
 public:
  HWY_INLINE explicit Lookup(const ByteTable::Entries& entries) {
    for (std::size_t row = 0; row < 16; ++row) {
      rows_[row] = hn::LoadDup128(kBytes, &entries[16 * row]);
      if (row % 8 > 0)
        rows_[row] = hn::Xor(rows_[row], hn::LoadDup128(kBytes, &entries[16 * row - 16]));
    }
  }

  HWY_INLINE Bytes operator()(Bytes x) const {
    Bytes index = hn::And(x, hn::Set(kBytes, 0x7F));
    Bytes low = hn::Zero(kBytes);
    Bytes high = low;
#pragma GCC unroll 8
    for (int row = 0; row < 8; ++row, index = hn::Sub(index, hn::Set(kBytes, 16))) {
      low = hn::Xor(low, hn::TableLookupBytesOr0(rows_[row], index));
      high = hn::Xor(high, hn::TableLookupBytesOr0(rows_[8 + row], index));
    }
    return hn::IfThenElse(hn::TestBit(x, hn::Set(kBytes, 0x80)), high, low);
  }

 private:
  Bytes rows_[16]{};
};

std::size_t look_up_vectors(const ByteTable::Entries& entries, const std::uint8_t* from,
                            std::uint8_t* to, std::size_t count) {
  const Lookup lookup(entries);
  std::size_t i = 0;
  for (; i + kPackLanes <= count; i += kPackLanes)
    hn::StoreU(lookup(hn::LoadU(kBytes, from + i)), kBytes, to + i);
  return i;
}
#endif

void look_up(const ByteTable::Entries& entries, const std::uint8_t* from, std::uint8_t* to,
             std::size_t count) {
  for (std::size_t i = look_up_vectors(entries, from, to, count); i < count; ++i)
    to[i] = entries[from[i]];
}

auto look_up_function() { return &look_up; }

}  // namespace
}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(look_up_function);

ByteTable::ByteTable(const Expression& expression)
    : function_(HWY_DYNAMIC_DISPATCH(look_up_function)()) {
  const View all = View::dense({DataType::Uint8, {std::ssize(entries_)}});
  const MapPlan plan(expression, {{}, {all}, all}, /*takes_runs=*/true);
  std::iota(entries_.begin(), entries_.end(), 0);
  const BufferPtr bytes =
      borrow_host(reinterpret_cast<std::byte*>(entries_.data()), entries_.size(), nullptr);
  const BufferPtr scratch = allocate_host(plan.scratch_bytes());
  Evaluator(plan, {&bytes, 1}, all.size(), scratch->host_data())
      .evaluate({{0}, all.shape}, bytes->host_data(), all.strides);
}

}  // namespace tercet::neon
#endif
