// ONNX Runtime's API, and what crosses it: statuses and log messages.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <string>

#include "tercet/error.hpp"

namespace tercet::provider {

inline constexpr const char* kProviderName = "TercetExecutionProvider";
/// That of ONNX Runtime 1.23, the first that takes plugins. Newer headers must not raise it.
inline constexpr std::uint32_t kApiVersion = 23;

inline OrtErrorCode code_for(ErrorCode code) {
  switch (code) {
    case ErrorCode::InvalidArgument:
    case ErrorCode::InvalidType: return ORT_INVALID_ARGUMENT;
    case ErrorCode::Unsupported: return ORT_NOT_IMPLEMENTED;
    default: return ORT_FAIL;
  }
}

/// Every function that ONNX Runtime calls goes through this, so that no exception reaches it.
template <class Action>
OrtStatus* status_of(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (const Error& error) {
    return Ort::GetApi().CreateStatus(code_for(error.code()), error.what());
  } catch (const Ort::Exception& error) {
    return Ort::GetApi().CreateStatus(error.GetOrtErrorCode(), error.what());
  } catch (const std::exception& error) {
    return Ort::GetApi().CreateStatus(ORT_FAIL, error.what());
  } catch (...) {
    return Ort::GetApi().CreateStatus(ORT_FAIL, "an unknown exception");
  }
}

inline void log(const OrtLogger* logger, OrtLoggingLevel level, const std::string& message) {
  Ort::ThrowOnError(
      Ort::GetApi().Logger_LogMessage(logger, level, message.c_str(), "tercet", 0, kProviderName));
}

}  // namespace tercet::provider
