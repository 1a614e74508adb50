#include "conformance/suite/enlarged.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/base/fail.hpp"
#include "core/operators/definition.hpp"
#include "tercet/functions.hpp"
#include "tercet/kernel.hpp"

namespace tercet::conformance {
namespace {

// An input with other rows than the first, such as a product's weights, stays as it is.
TensorInfo enlarged(TensorInfo info, const Case& large) {
  if (info.shape[0] == large.inputs[0].info.shape[0]) info.shape[0] = large.large_rows;
  return info;
}

std::vector<TensorInfo> enlarged_inputs(const Case& large) {
  std::vector<TensorInfo> infos = large.input_infos();
  for (TensorInfo& info : infos) info = enlarged(info, large);
  return infos;
}

Tensor repeating(std::span<const std::byte> period, const TensorInfo& info, const Device& device) {
  const Tensor host = Tensor::empty(info);
  const std::span<std::byte> bytes = host.bytes();
  for (std::size_t at = 0; at < bytes.size(); at += period.size())
    std::memcpy(&bytes[at], period.data(), std::min(period.size(), bytes.size() - at));
  return host.to(device);
}

constexpr std::byte kBlank{0xA5};
constexpr std::int64_t kGuardRows = 1024;

// With blank rows after it.
Tensor guarded_result(const Case& large, const std::vector<Array>& inputs, const TensorInfo& result,
                      const Device& device) {
  std::vector<Tensor> tensors;
  tensors.reserve(inputs.size());
  for (const Array& input : inputs)
    tensors.push_back(repeating(input.bytes(), enlarged(input.info(), large), device));
  TensorInfo whole = enlarged(result, large);
  whole.shape[0] += kGuardRows;
  Tensor output = repeating(std::vector(4096, kBlank), whole, device);
  compute_into(large.op, tensors, slice(output, 0, 0, large.large_rows));
  return output;
}

}  // namespace

std::size_t enlarged_bytes(const Case& large) {
  std::size_t bytes = 0;
  for (const TensorInfo& info : enlarged_inputs(large)) bytes = std::max(bytes, byte_size(info));
  return bytes;
}

Status enlarged_support(const Case& large, const Device& device) {
  const std::vector<TensorInfo> inputs = enlarged_inputs(large);
  std::size_t needed = byte_size(infer_output(large.op, inputs));
  for (const TensorInfo& info : inputs) needed += byte_size(info);
  if (!device.info().limits.empty()) needed *= 2;  // For the simulated cache.
  needed += enlarged_bytes(large);                 // On its way to the device.
  const std::size_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (needed <= memory / 2) return validate_on(device, large.op, inputs);
  return {ErrorCode::Unsupported,
          fmt::format("it needs {} MiB, over half of this machine's memory", needed >> 20)};
}

std::string enlarged_fault(const Case& large, const std::vector<Array>& inputs, const Array& result,
                           const Device& device) {
  const Tensor guarded = guarded_result(large, inputs, result.info(), device).to(Device());
  const Tensor output = slice(guarded, 0, 0, large.large_rows);
  const std::span<const std::byte> got = output.bytes();
  const std::span<const std::byte> guard = guarded.bytes().subspan(got.size());
  if (std::ranges::count(guard, kBlank) != std::ssize(guard))
    return fmt::format("memory was written after a result of {}", output.info());
  const std::span<const std::byte> period = result.bytes();
  for (std::size_t at = 0; at < got.size(); at += period.size()) {
    const auto part = got.subspan(at, std::min(period.size(), got.size() - at));
    if (std::memcmp(part.data(), period.data(), part.size()) == 0) continue;
    const std::size_t wrong = at + (std::ranges::mismatch(part, period).in1 - part.begin());
    return fmt::format("in a result of {}, element {} differs from that of a small one",
                       output.info(), wrong / size_of(result.type()));
  }
  return {};
}

}  // namespace tercet::conformance
