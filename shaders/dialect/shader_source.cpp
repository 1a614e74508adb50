#include "shaders/dialect/shader_source.hpp"

#include <algorithm>
#include <set>

#include "core/fail.hpp"

namespace tercet::shaders {
namespace {

// Removes and returns what comes before the first `separator`, or everything if there is none.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

// `arguments` is a list such as " name=a bytes=2".
std::string instantiate(std::string text, std::string_view arguments) {
  while (!arguments.empty()) {
    std::string_view value = take_until(arguments, ' ');
    if (value.empty()) continue;
    const std::string placeholder = fmt::format("${{{}}}", take_until(value, '='));
    for (auto at = text.find(placeholder); at != text.npos; at = text.find(placeholder, at)) {
      text.replace(at, placeholder.size(), value);
    }
  }
  return text;
}

void paste(std::string_view text, std::set<std::string>& included, std::string& program) {
  constexpr std::string_view kInclude = "#include \"";
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    if (!line.starts_with(kInclude)) {
      program.append(line).push_back('\n');
    } else if (included.emplace(line).second) {
      line.remove_prefix(kInclude.size());
      const std::string_view file = shader_file(take_until(line, '"'));
      paste(instantiate(std::string(file), line), included, program);
    }
  }
}

}  // namespace

std::string_view shader_file(std::string_view path) {
  for (const ShaderFile& file : shader_files()) {
    if (file.path == path) return file.text;
  }
  fail(ErrorCode::Unsupported, "there is no shader file {}", quote(path));
}

GpuProgramSource assemble(const Shader& shader, const DeviceInfo& device, const GpuLimits& limits) {
  const bool is_vulkan = device.kind == DeviceKind::Vulkan;
  std::string program = is_vulkan ? "#version 450\n" : "";
  if (is_vulkan || device.flushes_subnormals) program += "#define LAX_FLOATS\n";
  program += fmt::format(
      "#define GROUP_SIZE {}\n#define SHARED_WORDS {}\n#define PARAMETER_QUADS {}\n"
      "#define FOR_EACH_BUFFER(DO)",
      shader.group_size, shader.shared_words, kMaxGpuParameters / 4);
  std::uint32_t bindings = 0;
  for (const std::string& buffer : shader.buffers) {
    program += fmt::format(" DO({}, {})", buffer, bindings++);
  }
  program += '\n';
  if (limits.may_hide_killed_jobs)
    program += fmt::format("#define COUNTER_BINDING {}\n", bindings + 1);
  program += shader_file(is_vulkan ? "dialect/vulkan.shader" : "dialect/opencl.shader");

  std::set<std::string> included;
  paste(shader.text, included, program);
  return {shader.name,       std::move(program),      bindings,
          shader.group_size, 4 * shader.shared_words, limits.may_hide_killed_jobs};
}

}  // namespace tercet::shaders
