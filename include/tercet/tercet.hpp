// Tercet's public API, but for opencl.hpp and vulkan.hpp, which need those APIs' headers.
#pragma once

#include "tercet/data_type.hpp"
#include "tercet/device.hpp"
#include "tercet/dims.hpp"
#include "tercet/error.hpp"
#include "tercet/files.hpp"
#include "tercet/functions.hpp"
#include "tercet/graph.hpp"
#include "tercet/kernel.hpp"
#include "tercet/layers.hpp"
#include "tercet/layouts.hpp"
#include "tercet/operators.hpp"
#include "tercet/session.hpp"
#include "tercet/tensor.hpp"
#include "tercet/trace.hpp"
#include "tercet/version.hpp"
