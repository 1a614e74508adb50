// Runs work on this build's CPU kernels, for tests that run on another processor.
//
//   tercet_neon_server kernels THREADS [towards-zero]
//       Answers the requests of support/neon_protocol.hpp on its standard input.
//   tercet_neon_server models fp32|fp16 FOLDER
//       For each data set DIR of the ONNX cases in FOLDER, writes DIR_on_neon/output_N.pb.
#include <cfenv>

#include "conformance/onnx_cases.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/handles.hpp"
#include "files/tensor_files.hpp"
#include "scheduler/threads/thread_pool.hpp"
#include "support/neon_protocol.hpp"
#include "tercet/files.hpp"

namespace tercet::testing {
namespace {

std::string_view contents_of(const Buffer& buffer) {
  return {reinterpret_cast<const char*>(buffer.host_data()), buffer.size()};
}

void run_routine(Backend& cpu, const KernelSpec& spec, const Bindings& given, int threads) {
  std::vector<std::string> before;
  before.reserve(given.inputs.size());
  for (const BufferPtr& input : given.inputs) before.emplace_back(contents_of(*input));

  const Routine routine = cpu.prepare(spec);
  Bindings bindings{given.inputs, given.output, cpu.allocate(routine.workspace_bytes)};
  bindings.constants = given.inputs;
  for (const Packing& packing : routine.packings)
    bindings.inputs[packing.input] = packing.pack(given.inputs);
  for (const auto& kernel : routine.kernels) run_kernel(*kernel, bindings, threads);

  // Only the output goes back, so a stray write to an input must be noticed here.
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (given.inputs[i] != given.output && contents_of(*given.inputs[i]) != before[i])
      fail(ErrorCode::DeviceFailure, "input {} was changed", i);
  }
}

void serve_kernels(int threads) {
  const BackendPtr cpu = Internal::backend(Device());
  NeonChannel channel(stdin, stdout);
  for (; const auto request = channel.receive_request(); channel.flush()) {
    switch (*request) {
      case NeonRequest::ChannelBlock:
        channel.send(Status());
        channel.send(cpu->channel_block());
        break;
      case NeonRequest::Supports: channel.send(cpu->supports(channel.receive_spec())); break;
      case NeonRequest::Run: {
        const KernelSpec spec = channel.receive_spec();
        const Bindings bindings = channel.receive_bindings();
        const Status status = as_status([&] {
          run_routine(*cpu, spec, bindings, threads);
          return Status();
        });
        channel.send(status);
        if (status) channel.send_contents(*bindings.output, spec.output.type);
      }
    }
  }
}

void run_data_set(const Session& session, const std::filesystem::path& set) {
  std::vector<NamedTensor> inputs;
  conformance::add_data_set(set, session.graph(), inputs);
  const std::vector<Tensor> outputs = session.run(inputs);
  const std::filesystem::path folder = set.string() + "_on_neon";
  std::filesystem::create_directory(folder);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    draft_tensor(outputs[i], folder / fmt::format("output_{}.pb", i),
                 session.graph().outputs()[i].is_optional)
        .commit();
}

void run_models(Precision precision, const std::filesystem::path& root) {
  for (const conformance::OnnxCase& each : conformance::find_onnx_cases(root)) {
    in_context([&] { return each.name; },
               [&] {
                 const Session session(load_onnx(each.folder / "model.onnx"),
                                       {.device = "cpu", .threads = 1, .precision = precision});
                 for (const auto& set : conformance::data_sets_of(each.folder))
                   run_data_set(session, set);
               });
  }
}

void execute(const std::vector<std::string>& words) {
  if (words.size() >= 2 && words[0] == "kernels") {
    if (words.back() == "towards-zero") std::fesetround(FE_TOWARDZERO);
    return serve_kernels(std::stoi(words[1]));
  }
  if (words.size() != 3 || words[0] != "models")
    reject("see tests/neon_server/main.cpp for the usage");
  run_models(words[1] == "fp16" ? Precision::Float16 : Precision::AsWritten, words[2]);
}

}  // namespace
}  // namespace tercet::testing

int main(int argc, char** argv) try {
  tercet::testing::execute({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tercet_neon_server: %s\n", error.what());
  return 2;
}
