// The NEON kernels, from a test on any machine. On Arm that is the CPU. On x86 it is a device whose
// every kernel is prepared and run by the aarch64 build, in tercet_neon_server under qemu.
#pragma once

#include <string>
#include <vector>

#include "tercet/tercet.hpp"

namespace tercet::testing {

/// On x86, a Cortex-A53 with one thread. It traps on every instruction beyond Armv8.0.
Device neon_device();

/// That, and on x86 also a Cortex-A76, which has other kernels, with three threads.
std::vector<Device> neon_devices();

/// NEON with a planted fault: it rounds towards zero.
Device misrounding_neon_device();

/// `function` of the inputs, computed on neon_device().
std::vector<Tensor> on_neon(const Graph::ListFunction& function, std::vector<Tensor> inputs);

/// The outputs of a strict session on `device`. On a GPU, each of its operators is held to NEON's
/// result as by SessionOptions::verify, and the fused kernels to those operators' bits.
std::vector<Tensor> run_beside_neon(const Graph& graph, const std::vector<Tensor>& inputs,
                                    const Device& device,
                                    Precision precision = Precision::AsWritten);

}  // namespace tercet::testing
