#include "shaders/dialect/shader_source.hpp"

#include <algorithm>
#include <set>

#include "core/base/fail.hpp"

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

std::string buffer_list(const Shader& shader, bool is_vulkan) {
  std::string list;
  int binding = 0;
  for (const std::string& buffer : shader.buffers) {
    const auto own = shader.vector_words.find(buffer);
    const int words = own == shader.vector_words.end() ? 4 : own->second;
    list += fmt::format(
        " DO({}, {}, uint{}, {})", buffer, binding++, words == 1 ? "" : std::to_string(words),
        is_vulkan && shader.read_only.contains(buffer) ? "readonly buffer" : "buffer");
  }
  return list;
}

}  // namespace

std::string_view shader_file(std::string_view path) {
  for (const ShaderFile& file : shader_files()) {
    if (file.path == path) return file.text;
  }
  fail(ErrorCode::Unsupported, "there is no shader file {}", quote(path));
}

bool converts_float16(const Shader& shader) {
  return shader.text.find("_f16") != std::string::npos ||
         shader.text.find("=f16") != std::string::npos;
}

GpuProgramSource assemble(const Shader& shader, const DeviceInfo& device, const GpuLimits& limits) {
  GpuCapabilities uses = shader.uses;
  uses.float16_storage = limits.capabilities.float16_storage && converts_float16(shader);
  uses.pushed_words = std::min(uses.pushed_words, limits.capabilities.pushed_words);

  const bool is_vulkan = device.kind == DeviceKind::Vulkan;
  std::string program = is_vulkan ? "#version 450\n" : "";
  const auto add_prelude = [&](std::string_view part) {
    program +=
        shader_file(fmt::format("dialect/{}{}.shader", is_vulkan ? "vulkan" : "opencl", part));
  };
  if (uses.float16_storage) add_prelude("_float16");
  if (uses.float16_arithmetic) add_prelude("_halves");
  if (uses.subgroups) add_prelude("_subgroups");
  if (uses.dot_products) add_prelude("_dot");
  if (device.flushes_subnormals || device.may_lose_nan) program += "#define LAX_FLOATS\n";
  program += fmt::format(
      "#define GROUP_SIZE {}\n#define SHARED_WORDS {}\n#define PARAMETER_QUADS {}\n"
      "#define PUSHED_WORDS {}\n#define FOR_EACH_BUFFER(DO){}\n",
      shader.group_size, shader.shared_words, kMaxGpuParameters / 4, uses.pushed_words,
      buffer_list(shader, is_vulkan));
  const std::uint32_t bindings = shader.buffers.size();
  if (limits.may_hide_killed_jobs)
    program += fmt::format("#define COUNTER_BINDING {}\n", bindings + 1);
  add_prelude("");
  program += shader_file("dialect/parameters.shader");

  std::set<std::string> included;
  paste(shader.text, included, program);
  return {shader.name,
          std::move(program),
          bindings,
          shader.group_size,
          4 * shader.shared_words,
          limits.may_hide_killed_jobs,
          uses};
}

}  // namespace tercet::shaders
