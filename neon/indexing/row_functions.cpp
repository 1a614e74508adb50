#include "neon/indexing/row_functions.hpp"

#include <cmath>

#include "core/tensor/visit_type.hpp"
#include "neon/convert.hpp"
#include "neon/map/exact_functions.hpp"

namespace tercet::neon {
namespace {

// A shorter row is done sooner element by element than by a call of vector code.
constexpr std::int64_t kShortestVectorRow = 8;

template <std::size_t kSize>
using Bytes = std::array<std::byte, kSize>;

template <class T>
constexpr bool kIsComplex = requires(T value) {
  value.imag();
};

template <ScatterOp kOp, class T>
T combined(const T& old, const T& update) {
  if constexpr (std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>) {
    return T::from(combined<kOp>(static_cast<float>(old), static_cast<float>(update)));
  } else if constexpr (kOp == ScatterOp::Min || kOp == ScatterOp::Max) {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isunordered(old, update)) return old + update;
      if (old == update) return std::signbit(old) == (kOp == ScatterOp::Min) ? old : update;
    }
    return kOp == ScatterOp::Min ? std::min(old, update) : std::max(old, update);
  } else if constexpr (std::is_integral_v<T>) {
    const auto wrapping = static_cast<std::uint64_t>(old);
    return static_cast<T>(kOp == ScatterOp::Add ? wrapping + update : wrapping * update);
  } else {
    return kOp == ScatterOp::Add ? old + update : old * update;
  }
}

template <class T, class Apply>
void for_each_element(const std::byte* from, const Rows& sources, std::byte* to,
                      const Rows& targets, const Apply& apply) {
  const auto* read = reinterpret_cast<const T*>(from);
  auto* written = reinterpret_cast<T*>(to);
  // Copies, since a store of bytes might change the originals for all that the compiler knows.
  const Rows in = sources;
  const Rows out = targets;
  if (in.length == 1) {
    for (std::size_t row = 0; row < in.starts.size(); ++row)
      apply(written[out.starts[row]], read[in.starts[row]]);
    return;
  }
  for (std::size_t row = 0; row < in.starts.size(); ++row) {
    const T* source = read + in.starts[row];
    T* target = written + out.starts[row];
    for (std::int64_t i = 0; i < in.length; ++i) apply(target[i * out.step], source[i * in.step]);
  }
}

using ElementLoop = void (*)(const std::byte*, const Rows&, std::byte*, const Rows&);

template <ScatterOp kOp, class T>
void apply_elements(const std::byte* from, const Rows& sources, std::byte* to,
                    const Rows& targets) {
  for_each_element<T>(from, sources, to, targets, [](T& old, const T& update) {
    if constexpr (kOp == ScatterOp::Replace) {
      old = update;
    } else {
      old = combined<kOp>(old, update);
    }
  });
}

// Any byte but 0 is true, so a bool is never read as one.
template <ScatterOp kOp>
void apply_bools(const std::byte* from, const Rows& sources, std::byte* to, const Rows& targets) {
  for_each_element<std::uint8_t>(
      from, sources, to, targets, [](std::uint8_t& old, std::uint8_t update) {
        const std::uint8_t truth = update != 0 ? 1 : 0;
        if constexpr (kOp == ScatterOp::Replace) old = truth;
        if constexpr (kOp == ScatterOp::Add || kOp == ScatterOp::Max) old |= truth;
        if constexpr (kOp == ScatterOp::Multiply || kOp == ScatterOp::Min) old &= truth;
      });
}

template <ScatterOp kOp>
ElementLoop element_loop(DataType type) {
  return visit_type(type, [&]<class T>(std::type_identity<T>) -> ElementLoop {
    constexpr bool kIsText = std::is_same_v<T, std::string>;
    constexpr bool kOrders = kOp == ScatterOp::Min || kOp == ScatterOp::Max;
    if constexpr (std::is_same_v<T, bool>) {
      return apply_bools<kOp>;
    } else if constexpr (kOp == ScatterOp::Replace) {
      return apply_elements<kOp, std::conditional_t<kIsText, T, Bytes<sizeof(T)>>>;
    } else if constexpr (kIsText || (kOrders && kIsComplex<T>)) {
      reject_type(type);
    } else if constexpr (std::is_integral_v<T> && !kOrders) {
      return apply_elements<kOp, std::make_unsigned_t<T>>;
    } else {
      return apply_elements<kOp, T>;
    }
  });
}

// Takes long rows by `vector_row(source, target, length)` if they are contiguous.
template <class VectorRow>
RowFunction with_vector_rows(ElementLoop elements, DataType type, VectorRow vector_row) {
  const auto size = static_cast<std::int64_t>(size_of(type));
  return [=](const std::byte* from, const Rows& sources, std::byte* to, const Rows& targets) {
    if (sources.length < kShortestVectorRow || sources.step != 1 || targets.step != 1)
      return elements(from, sources, to, targets);
    for (std::size_t row = 0; row < sources.starts.size(); ++row) {
      vector_row(from + sources.starts[row] * size, to + targets.starts[row] * size,
                 sources.length);
    }
  };
}

RowFunction copying(DataType type) {
  const ElementLoop elements = element_loop<ScatterOp::Replace>(type);
  if (type == DataType::String) return elements;
  return with_vector_rows(elements, type, convert_function(type, type));
}

template <ScatterOp kOp>
RowFunction combining(ElementOp op, DataType type) {
  const ElementLoop elements = element_loop<kOp>(type);
  if (!(kIntegers | TypeSet{DataType::Float, DataType::Double}).contains(type)) return elements;
  const auto row = [combine = binary_function(op, type)](const std::byte* from, std::byte* to,
                                                         std::size_t count) {
    combine(to, from, to, count);
  };
  return with_vector_rows(elements, type, row);
}

}  // namespace

RowFunction row_function(ScatterOp op, DataType type) {
  switch (op) {
    case ScatterOp::Add: return combining<ScatterOp::Add>(ElementOp::Add, type);
    case ScatterOp::Multiply: return combining<ScatterOp::Multiply>(ElementOp::Multiply, type);
    case ScatterOp::Min: return combining<ScatterOp::Min>(ElementOp::Minimum, type);
    case ScatterOp::Max: return combining<ScatterOp::Max>(ElementOp::Maximum, type);
    default: return copying(type);
  }
}

}  // namespace tercet::neon
