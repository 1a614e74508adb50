// Saying what a file really is, when it is not what its reader takes.
#pragma once

#include <string_view>

#include "tercet/error.hpp"

namespace tercet::onnx {

/// Throws if `bytes` start as a file of another known format does. `wanted` is "an ONNX model".
void refuse_other_formats(std::string_view bytes, std::string_view wanted);

/// The result of `read`. Protobuf has no signature, and a valid file may start with any, so the
/// others are looked for only once reading has failed.
template <class Read>
auto naming_other_formats(std::string_view bytes, std::string_view wanted, const Read& read) {
  try {
    return read();
  } catch (const Error&) {
    refuse_other_formats(bytes, wanted);
    throw;
  }
}

}  // namespace tercet::onnx
