// The constructors of the other layouts, then conversions and operators on what they accept.
//
// An input is a list of signed bytes: the layout, the width of indices, a shape, and the arrays
// that the constructor takes, in order. A shape is its rank and its extents, and an array is its
// shape and its values.
#include <array>
#include <limits>

#include "fuzz.hpp"

namespace tercet::fuzz {
namespace {

class Reader {
 public:
  explicit Reader(Bytes bytes) : bytes_(bytes) {}

  // The highest bytes stand for numbers at which arithmetic overflows.
  std::int64_t number() {
    constexpr std::array<std::int64_t, 6> kHuge{
        INT32_MAX, std::int64_t{1} << 31, std::int64_t{1} << 32, kMaxElements, INT64_MAX,
        INT64_MIN};
    if (bytes_.empty()) return 0;
    const auto value = static_cast<std::int8_t>(bytes_.front());
    bytes_ = bytes_.subspan(1);
    return INT8_MAX - value < std::ssize(kHuge) ? kHuge[INT8_MAX - value] : value;
  }

  Dims shape() {
    Dims dims;
    for (std::int64_t rank = number() & 7; rank > 0; --rank) dims.push_back(number());
    return dims;
  }

  Tensor array(DataType type) {
    const Dims dims = shape();
    if (expand(Tensor::from<bool>({true}, {}), dims).size() > kMostElements)
      throw Error(ErrorCode::OutOfMemory, "too large to be worth trying");
    const Tensor numbers = Tensor::empty({DataType::Int64, dims});
    for (std::int64_t& each : numbers.data<std::int64_t>()) each = number();
    return cast(numbers, type);
  }

 private:
  Bytes bytes_;
};

Tensor construct(Reader& reader) {
  const auto layout = static_cast<Layout>(reader.number() & 7);
  const DataType index = (reader.number() & 1) == 0 ? DataType::Int64 : DataType::Int32;
  const Dims shape = reader.shape();
  if (layout == Layout::Mkldnn) {
    return channel_blocked(reader.array(DataType::Float), shape.empty() ? 0 : shape[0]);
  }
  const Tensor first = reader.array(index);
  if (layout == Layout::Sparse) return sparse_coo(first, reader.array(DataType::Int32), shape);
  if (layout == Layout::Jagged) return jagged(reader.array(DataType::Int32), first);
  const Tensor indices = reader.array(index);
  return sparse_compressed(layout, first, indices, reader.array(DataType::Int32), shape);
}

bool is_small(const Tensor& x) {
  double elements = 1;
  for (const std::int64_t extent : x.shape()) elements *= std::max<double>(extent, 1);
  return elements <= kMostElements;
}

void use(const Tensor& x, Reader& reader) {
  const Tensor negated = -coalesce(x);
  if (!is_small(x)) return;
  const Tensor dense = to_layout(x, Layout::Strided);
  const auto expect_equal = [&](const Tensor& other, const char* property) {
    require(to_string(to_layout(other, Layout::Strided)) == to_string(dense), property);
  };
  if (x.layout() != Layout::Mkldnn) expect_equal(-negated, "negating twice changes nothing");
  const auto layout = static_cast<Layout>(reader.number() & 7);
  const Tensor converted = to_layout(x, layout, {.block = reader.shape()});
  if (x.layout() != Layout::Mkldnn && layout != Layout::Jagged)
    expect_equal(converted, "a conversion keeps the elements");
  sum(converted, {reader.number()});
  matmul(converted, reader.array(x.type()));
}

}  // namespace
}  // namespace tercet::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tercet::fuzz::Reader reader({data, size});
  try {
    tercet::fuzz::use(tercet::fuzz::construct(reader), reader);
  } catch (const tercet::Error&) {
    return 0;
  }
  return 0;
}
