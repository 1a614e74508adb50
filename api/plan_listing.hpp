// What a session makes of a graph, as text.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tercet/session.hpp"

namespace tercet {

/// Runs a model once, since the values of one stage decide the shapes of the next, and gives
/// `print` each stage that is planned.
void list_plans(const Graph& model, const SessionOptions& options,
                const std::vector<NamedTensor>& inputs,
                std::function<void(const std::string&)> print);

}  // namespace tercet
