#include "conformance/cases/fills.hpp"

#include <algorithm>
#include <utility>

#include "core/tensor/types.hpp"

namespace tercet::conformance {
namespace {

Bits random_condition(DataType /*type*/, Random& random) {
  return random.one_in(2) ? 0 : 1 + random.below(255);
}

Bits random_bits(DataType type, Random& random) {
  return type == DataType::Bool ? random_condition(type, random) : random.bits();
}

Bits random_magnitude(DataType type, Random& random) {
  if (type == DataType::Bool) return random_condition(type, random);
  const bool negates = random.one_in(2);
  if (kFloats.contains(type)) {
    const double scale = static_cast<double>(1 << random.below(19)) * 0x1p-12;
    return from_real(type, random.between(1, 2) * (negates ? -scale : scale));
  }
  const std::int64_t shift = 63 - random.below(8 * static_cast<std::int64_t>(size_of(type)));
  const Bits magnitude = random.bits() >> shift;
  return negates && kSignedIntegers.contains(type) ? -magnitude : magnitude;
}

std::string random_text(Random& random) {
  std::string text(random.below(24), '\0');
  for (char& letter : text) letter = static_cast<char>(random.bits());
  return text;
}

}  // namespace

Fill each(std::function<Bits(DataType, Random&)> make) {
  return [make = std::move(make)](Array& x, Random& random) {
    for (std::int64_t i = 0; i < x.size(); ++i) x.set(i, make(x.type(), random));
  };
}

Fill any_bits() {
  return [](Array& x, Random& random) {
    if (x.type() != DataType::String) return each(random_bits)(x, random);
    for (std::int64_t i = 0; i < x.size(); ++i) x.text(i) = random_text(random);
  };
}

Fill conditions() { return each(random_condition); }

Fill any_magnitude() { return each(random_magnitude); }

Fill between(double low, double high) {
  return each([=](DataType type, Random& random) {
    return kFloats.contains(type) ? from_real(type, random.between(low, high))
                                  : random_bits(type, random);
  });
}

Fill counting() {
  return [](Array& x, Random& /*random*/) {
    for (std::int64_t i = 0; i < x.size(); ++i) x.set(i, i);
  };
}

Fill cycle(std::vector<Bits> values, std::int64_t repeats) {
  return [values = std::move(values), repeats](Array& x, Random& /*random*/) {
    for (std::int64_t i = 0; i < x.size(); ++i) x.set(i, values[i / repeats % values.size()]);
  };
}

Fill cycle_texts(std::vector<std::string> texts, std::int64_t repeats) {
  return [texts = std::move(texts), repeats](Array& x, Random& /*random*/) {
    for (std::int64_t i = 0; i < x.size(); ++i) x.text(i) = texts[i / repeats % texts.size()];
  };
}

Fill one_of(std::vector<Bits> values) {
  return each([values = std::move(values)](DataType /*type*/, Random& random) {
    return values[random.below(std::ssize(values))];
  });
}

Fill sprinkled(Fill background, std::vector<Bits> values, std::int64_t spacing) {
  return [background = std::move(background), values = std::move(values), spacing](Array& x,
                                                                                   Random& random) {
    background(x, random);
    for (std::int64_t i = 0; i < x.size(); i += spacing) {
      x.set(i, values[i / spacing % values.size()]);
    }
  };
}

Fill planted(Fill background, Bits value, std::vector<std::int64_t> indices) {
  return [background = std::move(background), value, indices = std::move(indices)](Array& x,
                                                                                   Random& random) {
    background(x, random);
    for (const std::int64_t index : indices) x.set(index, value);
  };
}

std::vector<Bits> bits_of(DataType type, const std::vector<double>& values) {
  std::vector<Bits> bits(values.size());
  std::transform(values.begin(), values.end(), bits.begin(),
                 [&](double value) { return from_real(type, value); });
  return bits;
}

}  // namespace tercet::conformance
