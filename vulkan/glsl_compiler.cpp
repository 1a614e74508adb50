#include "vulkan/glsl_compiler.hpp"

#include <fmt/core.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

namespace tercet::vulkan {
namespace {

/// An execution mode of SPV_KHR_float_controls, and the capability that it needs.
struct FloatMode {
  int mode;
  int capability;
};

constexpr FloatMode kDenormPreserve{4459, 4464};
constexpr FloatMode kSignedZeroInfNanPreserve{4461, 4466};
constexpr FloatMode kRoundingModeRte{4462, 4467};

/// GLSL has no words of its own for these modes, so they are spelt with GL_EXT_spirv_intrinsics.
std::string declare(const FloatControls& controls, int bits = 32) {
  std::string text;
  const auto request = [&](FloatMode mode) {
    text += fmt::format(
        "\nspirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [{}], "
        "{}, {});\n",
        mode.capability, mode.mode, bits);
  };
  if (controls.keeps_subnormals) request(kDenormPreserve);
  if (controls.keeps_specials) request(kSignedZeroInfNanPreserve);
  if (controls.rounds_to_even) request(kRoundingModeRte);
  return text;
}

}  // namespace

std::string describe_glsl_compiler(const FloatControls& controls) {
  return fmt::format("{}{}", glslang::GetGlslVersionString(), declare(controls));
}

CompiledGlsl compile_glsl(const std::string& text, const FloatControls& controls,
                          const FloatControls& half_controls) {
  [[maybe_unused]] static const bool initialised = glslang::InitializeProcess();
  constexpr int kGlslVersion = 450;
  constexpr int kVulkanDialectVersion = 100;
  constexpr auto kRules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);

  const std::string whole_text = text + declare(controls) + declare(half_controls, 16);
  const char* const strings = whole_text.c_str();
  glslang::TShader shader(EShLangCompute);
  shader.setStrings(&strings, 1);
  shader.setPreamble("#extension GL_EXT_spirv_intrinsics : enable\n");
  shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan,
                     kVulkanDialectVersion);
  const bool needs_1_1 = text.find("#extension GL_KHR_shader_subgroup") != std::string::npos;
  shader.setEnvClient(glslang::EShClientVulkan,
                      needs_1_1 ? glslang::EShTargetVulkan_1_1 : glslang::EShTargetVulkan_1_0);
  shader.setEnvTarget(glslang::EShTargetSpv,
                      needs_1_1 ? glslang::EShTargetSpv_1_3 : glslang::EShTargetSpv_1_0);
  if (!shader.parse(GetDefaultResources(), kGlslVersion, false, kRules)) {
    return {.spirv = {}, .log = shader.getInfoLog()};
  }

  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(kRules)) return {.spirv = {}, .log = program.getInfoLog()};

  CompiledGlsl compiled;
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), compiled.spirv);
  return compiled;
}

}  // namespace tercet::vulkan
