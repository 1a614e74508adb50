#include "core/ir/attributes.hpp"

#include "core/base/fail.hpp"

namespace tercet {
namespace {

template <class T>
constexpr bool kIsList = false;
template <class T>
constexpr bool kIsList<std::vector<T>> = true;

// Writers can only guess the type of an empty list.
template <class Wanted, class Given>
bool stands_for_default(const Given& given) {
  if constexpr (kIsList<Wanted> && kIsList<Given>) return given.empty();
  return std::same_as<Given, Attribute::Zero> && !std::same_as<Wanted, Tensor>;
}

template <class T>
std::optional<T> copy_of(const T* value) {
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

}  // namespace

const Attribute* AttributeReader::find(std::string_view name) {
  for (std::size_t i = 0; i < attributes_.size(); ++i) {
    if (attributes_[i].name != name) continue;
    was_read_[i] = true;
    return &attributes_[i];
  }
  return nullptr;
}

template <class T>
const T* AttributeReader::find_as(std::string_view name) {
  const Attribute* attribute = find(name);
  if (attribute == nullptr) return nullptr;
  if (const auto* value = std::get_if<T>(&attribute->value)) return value;
  if (!std::visit([](const auto& given) { return stands_for_default<T>(given); }, attribute->value))
    fail(ErrorCode::InvalidFile, "attribute {} has the wrong type", name);
  static const T zero{};
  return &zero;
}

std::optional<std::int64_t> AttributeReader::integer(std::string_view name) {
  return copy_of(find_as<std::int64_t>(name));
}

std::optional<float> AttributeReader::real(std::string_view name) {
  return copy_of(find_as<float>(name));
}

std::optional<std::string_view> AttributeReader::text(std::string_view name) {
  const auto* value = find_as<std::string>(name);
  return value != nullptr ? std::optional<std::string_view>(*value) : std::nullopt;
}

std::optional<Tensor> AttributeReader::tensor(std::string_view name) {
  return copy_of(find_as<Tensor>(name));
}

std::optional<std::vector<std::int64_t>> AttributeReader::integers(std::string_view name) {
  return copy_of(find_as<std::vector<std::int64_t>>(name));
}

std::optional<std::vector<float>> AttributeReader::reals(std::string_view name) {
  return copy_of(find_as<std::vector<float>>(name));
}

std::optional<std::vector<std::string_view>> AttributeReader::texts(std::string_view name) {
  const auto* values = find_as<std::vector<std::string>>(name);
  if (values == nullptr) return std::nullopt;
  return std::vector<std::string_view>(values->begin(), values->end());
}

bool AttributeReader::flag(std::string_view name, bool fallback) {
  return integer(name).value_or(fallback ? 1 : 0) != 0;
}

Dims AttributeReader::dims(std::string_view name) {
  const auto* values = find_as<std::vector<std::int64_t>>(name);
  return values != nullptr ? Dims(*values) : Dims();
}

void AttributeReader::expect_all_read() const {
  for (std::size_t i = 0; i < was_read_.size(); ++i) {
    if (was_read_[i]) continue;
    fail(ErrorCode::Unsupported, "attribute {} is not supported at opset {}",
         quote(attributes_[i].name), opset_);
  }
}

void reject_missing_attribute(std::string_view name) {
  fail(ErrorCode::InvalidFile, "attribute {} is missing", name);
}

}  // namespace tercet
