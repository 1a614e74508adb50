// The error for an index out of range. The CPU raises it at once. A GPU raises it whenever a buffer
// is read whose contents derive from that index, and in Device::finish() if that is a buffer of the
// application's, which it may then read by itself.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/backend.hpp"

namespace tercet {

struct BadIndex {
  std::int64_t index = 0;
  std::int64_t extent = 0;

  [[noreturn]] void raise() const;
};

/// The part of a GPU's back end that the functions below need.
class BadIndexKeeper {
 public:
  virtual ~BadIndexKeeper() = default;

  virtual void forget_bad_indices(const Buffer& buffer, bool only_if_raised) = 0;
  virtual void raise_bad_index(const Buffer& buffer) = 0;
  virtual void raise_bad_index_for_caller() = 0;
};

/// For a buffer of which `bytes` are about to get new contents that do not derive from the old. If
/// that is only a part, an error that no read has raised yet is kept.
void forget_bad_indices(Backend& backend, const Buffer& buffer, std::size_t bytes);

/// Throws what a read of the buffer would, if anything, and waits as long as it takes to know.
void raise_bad_index(Backend& backend, const Buffer& buffer);

/// Throws, once, if a bad index has reached a buffer of the application's and no read has raised
/// it.
void raise_bad_index_for_caller(Backend& backend);

}  // namespace tercet
