// How the library reports failure. No call aborts, exits or prints.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#pragma GCC visibility push(default)
namespace tercet {

/// Later releases may add codes.
enum class ErrorCode {
  Ok,
  InvalidArgument,  ///< A shape, axis, name, value or option is wrong.
  InvalidType,      ///< An operator does not take this element type.
  InvalidFile,      ///< A file is missing, damaged or cannot be written.
  Unsupported,      ///< The request is valid, but Tercet or the device cannot do it.
  DeviceNotFound,   ///< The named device or its driver is absent.
  DeviceFailure,    ///< A driver call failed, or a device limit was breached.
  OutOfMemory,
  ResultsDiffer,  ///< Verification found that a GPU and the CPU disagree.
};

/// The exception that every failing call throws. The message is one line.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

/// The outcome of a check that does not throw. Converts to true when the check passed.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const noexcept { return code_ == ErrorCode::Ok; }
  explicit operator bool() const noexcept { return ok(); }
  ErrorCode code() const noexcept { return code_; }
  const std::string& message() const noexcept { return message_; }

 private:
  ErrorCode code_ = ErrorCode::Ok;
  std::string message_;
};

}  // namespace tercet
#pragma GCC visibility pop
