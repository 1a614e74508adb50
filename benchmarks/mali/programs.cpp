// Writes the programs that Tercet would give a Mali under Mesa, for compiler.cpp. It runs nothing.
//
//   tercet_mali_programs TARGET FOLDER cases EVERY    # Of each so many conformance cases, one.
//   tercet_mali_programs TARGET FOLDER float32|float16[_direct] MODEL INPUT...  # Without Winograd.
//
// It writes N.txt and, for Vulkan, N.spv. It prints "program N BINDINGS GROUP_SIZE NAME" for each,
// and "dispatch N GROUPS PARAMETER..." for each dispatch.
#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "conformance/staging.hpp"
#include "conformance/suite/checker.hpp"
#include "core/base/whole_file.hpp"
#include "core/operators/definition.hpp"
#include "core/tensor/handles.hpp"
#include "shaders/gpu_backend.hpp"
#include "tercet/tercet.hpp"
#include "vulkan/glsl_compiler.hpp"

namespace tercet {
namespace {

struct Target {
  DeviceKind kind;
  GpuCapabilities capabilities;
};

// What Mesa 26.1 offers.
Target target_called(const std::string& name) {
  const std::map<std::string, Target> targets{
      {"panvk-g610", {DeviceKind::Vulkan, kAllGpuCapabilities}},
      {"panvk-g52", {DeviceKind::Vulkan, {false, false, true, kMaxPushedWords, true}}},
      {"rusticl-g610", {DeviceKind::OpenCl, {true, true, true, kMaxPushedWords}}},
      {"rusticl-t860", {DeviceKind::OpenCl, {true, false, false, kMaxPushedWords}}}};
  return targets.at(name);
}

class WritingDriver final : public GpuDriver {
 public:
  WritingDriver(const Target& target, std::filesystem::path folder)
      : info_{.name = "mali",
              .kind = target.kind,
              .hardware = "",
              .driver = "",
              .limits = "",
              .is_software = true,
              .flushes_subnormals = target.kind == DeviceKind::OpenCl},
        limits_{.max_group_count = 65535,
                .max_group_size = 256,
                .max_bindings = 35,
                .binding_alignment = 16,
                .max_binding_bytes = std::uint64_t{1} << 31,
                .max_buffer_bytes = std::uint64_t{1} << 32,
                .may_hide_killed_jobs = true,
                .capabilities = target.capabilities,
                .product_speed = 16,
                .has_wide_addresses = target.kind == DeviceKind::OpenCl},
        folder_(std::move(folder)) {}

  const DeviceInfo& info() const override { return info_; }
  const GpuLimits& limits() const override { return limits_; }
  BufferPtr allocate(std::size_t bytes) override { return std::make_shared<NoMemory>(bytes); }
  void write(std::span<const std::byte> /*from*/, const BufferPtr& /*to*/,
             std::size_t /*offset*/) override {}
  void read(const BufferPtr& /*from*/, std::size_t /*offset*/, std::span<std::byte> to) override {
    std::ranges::fill(to, std::byte{});
  }
  void submit() override {}
  void finish() override {}

  std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) override {
    auto program = std::make_shared<Numbered>();
    program->number = programs_++;
    save(fmt::format("{}.txt", program->number), source.text);
    if (info_.kind == DeviceKind::Vulkan) {
      constexpr vulkan::FloatControls kAll{true, true, true};
      const vulkan::CompiledGlsl glsl = compile_glsl(
          source.text, kAll, source.uses.float16_storage ? kAll : vulkan::FloatControls());
      if (glsl.spirv.empty()) throw std::runtime_error(source.name + ": " + glsl.log);
      save(fmt::format("{}.spv", program->number),
           {reinterpret_cast<const char*>(glsl.spirv.data()), std::span(glsl.spirv).size_bytes()});
    }
    fmt::print("program {} {} {} {}\n", program->number, source.binding_count + 1,
               source.group_size, source.name);
    return program;
  }

  void dispatch(const GpuDispatch& dispatch) override {
    fmt::print("dispatch {} {} {}\n", static_cast<const Numbered&>(*dispatch.program).number,
               dispatch.group_count, fmt::join(dispatch.parameters, " "));
  }

 private:
  struct NoMemory final : Buffer {
    explicit NoMemory(std::size_t bytes) : Buffer(bytes) {}
  };
  struct Numbered final : GpuProgram {
    int number = 0;
  };

  void save(const std::string& name, std::string_view contents) const {
    FileDraft(folder_ / name, {contents}).commit();
  }

  DeviceInfo info_;
  GpuLimits limits_;
  std::filesystem::path folder_;
  int programs_ = 0;
};

void plan_cases(const Device& device, std::size_t every) {
  using namespace conformance;
  const std::vector<Case>& direct = all_cases();
  for (std::size_t i = 0; i < direct.size(); i += every) needs_new_program(direct[i], device);
  const std::vector<Case> fused = session_cases();
  for (std::size_t i = 0; i < fused.size(); i += every) {
    const std::vector<TensorInfo> infos = fused[i].input_infos();
    if (validate_on(device, fused[i].op, infos))
      StagedCase(fused[i], fused[i].make_inputs(), infer_output(fused[i].op, infos), device).run();
  }
}

void plan_model(const Device& device, std::span<const std::string> words) {
  const Precision precision =
      words[0].starts_with("float16") ? Precision::Float16 : Precision::AsWritten;
  std::vector<Tensor> inputs;
  for (const std::string& file : words.subspan(2)) inputs.push_back(load_tensor(file));
  Session(load_onnx(words[1]), device,
          {.strict = true, .precision = precision, .winograd = !words[0].ends_with("_direct")})
      .run(inputs);
}

}  // namespace
}  // namespace tercet

int main(int argc, char** argv) try {
  using namespace tercet;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string& subject = words.at(3);
  const Device device = Internal::device(
      make_gpu_backend(std::make_unique<WritingDriver>(target_called(words[0]), words[1])));
  if (words[2] == "cases") {
    plan_cases(device, std::stoul(subject));
  } else {
    plan_model(device, std::span(words).subspan(2));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tercet_mali_programs: %s\n", error.what());
  return 2;
}
