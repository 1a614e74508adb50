// One request, taken through a graph's stages and loops.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scheduler/running/planner.hpp"
#include "tercet/session.hpp"

namespace tercet {

/// What a session keeps for running on one device.
struct Route {
  Planner planner;
  FramePool frames{};
};

struct Request {
  std::span<const Tensor> inputs;
  /// The caller's tensors to write. Otherwise there are new ones, on the CPU unless an input is on
  /// the GPU.
  std::optional<std::span<const Tensor>> outputs{};
  std::uint64_t number = 0;              ///< Among its session's.
  const OutputMemory* memory = nullptr;  ///< For the new outputs.
};

using WarningSink = std::function<void(std::string)>;

/// Returns the outputs, unless the request has its own.
std::vector<Tensor> execute_request(const Regions& regions, Route& route, const Request& request,
                                    const WarningSink& warn);

}  // namespace tercet
