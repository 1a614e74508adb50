#include "shaders/dialect/shader_source.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace tercet::shaders {
namespace {

void paste(std::string_view text, std::vector<std::string_view>& included, std::string& program) {
  constexpr std::string_view kInclude = "#include \"";
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (!line.starts_with(kInclude)) {
      program.append(line).push_back('\n');
      continue;
    }
    const std::string_view path = line.substr(kInclude.size(), line.rfind('"') - kInclude.size());
    if (std::find(included.begin(), included.end(), path) != included.end()) continue;
    included.push_back(path);
    paste(shader_file(path), included, program);
  }
}

}  // namespace

std::string_view shader_file(std::string_view path) {
  for (const ShaderFile& file : shader_files()) {
    if (file.path == path) return file.text;
  }
  fail(ErrorCode::Unsupported, "there is no shader file {}", quote(path));
}

GpuProgramSource assemble(const Shader& shader, DeviceKind kind) {
  const bool is_vulkan = kind == DeviceKind::Vulkan;
  std::string program = is_vulkan ? "#version 450\n" : "";
  program += fmt::format(
      "#define GROUP_SIZE {}\n#define SHARED_WORDS {}\n#define PARAMETER_QUADS {}\n"
      "#define FOR_EACH_BUFFER(DO)",
      shader.group_size, shader.shared_words, kMaxGpuParameters / 4);
  std::uint32_t bindings = 0;
  for (const std::string& buffer : shader.buffers) {
    program += fmt::format(" DO({}, {})", buffer, bindings++);
  }
  program += '\n';
  program += shader_file(is_vulkan ? "dialect/vulkan.shader" : "dialect/opencl.shader");

  std::vector<std::string_view> included;
  paste(shader.text, included, program);
  return {shader.name, std::move(program), bindings, shader.group_size};
}

}  // namespace tercet::shaders
