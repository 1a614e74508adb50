// Walking the fields of a protobuf message, in place.
#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "core/base/fail.hpp"

namespace tercet::onnx {

/// One field of a message. Each getter throws if the field has another wire type.
class Field {
 public:
  explicit Field(protozero::pbf_reader& reader) : reader_(reader) {}

  std::uint32_t number() const { return reader_.tag(); }
  bool was_read() const { return was_read_; }

  std::string_view bytes() {
    const protozero::data_view view = take(Wire::length_delimited).get_view();
    return {view.data(), view.size()};
  }
  std::int64_t integer() { return take(Wire::varint).get_int64(); }
  float real() { return take(Wire::fixed32).get_float(); }

  /// Appends a repeated field's values, packed or not.
  void append_to(std::vector<std::int64_t>& values) {
    if (!is_packed()) return values.push_back(integer());
    for (const auto value : take(Wire::length_delimited).get_packed_int64())
      values.push_back(value);
  }
  void append_to(std::vector<float>& values) {
    if (!is_packed()) return values.push_back(real());
    for (const auto value : take(Wire::length_delimited).get_packed_float())
      values.push_back(value);
  }
  void append_to(std::vector<double>& values) {
    if (!is_packed()) return values.push_back(take(Wire::fixed64).get_double());
    for (const auto value : take(Wire::length_delimited).get_packed_double())
      values.push_back(value);
  }

 private:
  using Wire = protozero::pbf_wire_type;

  bool is_packed() const { return reader_.has_wire_type(Wire::length_delimited); }

  protozero::pbf_reader& take(Wire wire) {
    if (!reader_.has_wire_type(wire)) throw protozero::unknown_pbf_wire_type_exception();
    was_read_ = true;
    return reader_;
  }

  protozero::pbf_reader& reader_;
  bool was_read_ = false;
};

/// Calls `visit(Field&)` for each field, and skips those that it does not read.
template <class Visitor>
void for_each_field(std::string_view message, const Visitor& visit) {
  try {
    protozero::pbf_reader reader(message.data(), message.size());
    while (reader.next()) {
      Field field(reader);
      visit(field);
      if (!field.was_read()) reader.skip();
    }
  } catch (const protozero::end_of_buffer_exception&) {
    fail(ErrorCode::InvalidFile, "the file is truncated, or is not in ONNX's format");
  } catch (const protozero::exception&) {
    fail(ErrorCode::InvalidFile, "the file is damaged, or is not in ONNX's format");
  }
}

}  // namespace tercet::onnx
