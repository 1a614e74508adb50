// What lies behind the handles. None of it is exported, or a part of the API.
#pragma once

namespace tercet::detail {

class Backend;
struct GraphState;
struct Internal;
struct TensorState;

}  // namespace tercet::detail
