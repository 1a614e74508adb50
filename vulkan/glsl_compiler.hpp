// GLSL to SPIR-V, with the glslang library.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tercet::vulkan {

/// The guarantees of VK_KHR_shader_float_controls, for one width of float.
struct FloatControls {
  bool keeps_specials = false;  ///< NaN, infinities and the sign of zero.
  bool keeps_subnormals = false;
  bool rounds_to_even = false;

  bool any() const { return keeps_specials || keeps_subnormals || rounds_to_even; }
};

struct CompiledGlsl {
  std::vector<std::uint32_t> spirv;  ///< Empty after an error.
  std::string log;
};

/// All that the result of compile_glsl() depends on besides the text.
std::string describe_glsl_compiler(const FloatControls& controls);

/// Compiles a compute shader for Vulkan 1.0, and makes it ask for `controls` on float32 and for
/// `half_controls` on float16.
CompiledGlsl compile_glsl(const std::string& text, const FloatControls& controls,
                          const FloatControls& half_controls = {});

}  // namespace tercet::vulkan
