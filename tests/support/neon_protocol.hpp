// What the x86 tests and tercet_neon_server say to each other. Both are little-endian LP64 builds
// of the same sources, so a plain struct travels as its bytes.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "core/backend.hpp"

namespace tercet::testing {

/// Each is answered by a Status, and if that is ok by what its comment says.
enum class NeonRequest : std::uint8_t {
  ChannelBlock,  ///< An int.
  Supports,      ///< Followed by a KernelSpec.
  Run,           ///< Followed by a KernelSpec and its Bindings. The output's whole buffer.
};

/// One end of the conversation. A failure to read or write throws.
class NeonChannel {
 public:
  NeonChannel(std::FILE* in, std::FILE* out) : in_(in), out_(out) {}

  template <class T>
  requires std::is_trivially_copyable_v<T>
  void send(const T& value) { write(&value, sizeof value); }
  template <class T>
  void send(const std::vector<T>& values) {
    send(values.size());
    for (const T& value : values) send(value);
  }
  void send(const std::string& text);
  void send(const Status& status);
  void send(const KernelSpec& spec);
  /// Whole buffers, so that the guards around a view come back too. A shared buffer stays shared.
  void send(const Bindings& bindings, const KernelSpec& spec);
  void send_contents(const Buffer& buffer, DataType type);
  void flush();

  template <class T>
  requires std::is_trivially_copyable_v<T> T receive() {
    T value{};
    read(&value, sizeof value);
    return value;
  }
  template <class T>
  std::vector<T> receive_list() {
    std::vector<T> values(receive<std::size_t>());
    for (T& value : values) value = receive<T>();
    return values;
  }
  /// Nothing once the other end has closed.
  std::optional<NeonRequest> receive_request();
  std::string receive_text();
  Status receive_status();
  KernelSpec receive_spec();
  Bindings receive_bindings();
  void receive_contents(const Buffer& buffer, DataType type);

 private:
  void write(const void* bytes, std::size_t size);
  void read(void* bytes, std::size_t size);
  void send(const Expression& expression);
  void send(const Primitive& primitive);
  Primitive receive_primitive();

  std::FILE* in_;
  std::FILE* out_;
};

}  // namespace tercet::testing
