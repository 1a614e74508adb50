#include "support/neon_device.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <mutex>

#include "core/base/fail.hpp"
#include "core/tensor/handles.hpp"
#include "scheduler/running/runner.hpp"
#include "support/neon_protocol.hpp"

namespace tercet::testing {
namespace {

#ifdef __aarch64__
constexpr bool kIsArm = true;
#else
constexpr bool kIsArm = false;
#endif

// The server ends when this process does, since its input then closes.
NeonChannel start_server(const std::string& processor, const std::string& arguments) {
  if (!std::filesystem::exists(TERCET_NEON_SERVER))
    fail(ErrorCode::DeviceNotFound, "{} is missing; scripts/test.sh builds it", TERCET_NEON_SERVER);
  // Oclgrind preloads an x86 library.
  std::string command = fmt::format(
      "exec env -u LD_PRELOAD {} '{}' kernels {}",
      kIsArm ? "" : fmt::format("qemu-aarch64 -cpu {} -L /usr/aarch64-linux-gnu", processor),
      TERCET_NEON_SERVER, arguments);
  std::array<int, 2> requests{};
  std::array<int, 2> answers{};
  if (pipe2(requests.data(), O_CLOEXEC) != 0 || pipe2(answers.data(), O_CLOEXEC) != 0)
    fail(ErrorCode::DeviceFailure, "cannot make a pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, requests[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, answers[1], STDOUT_FILENO);
  std::string shell = "/bin/sh";
  std::string option = "-c";
  const std::array<char*, 4> words{shell.data(), option.data(), command.data(), nullptr};
  posix_spawn(nullptr, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(requests[0]);
  close(answers[1]);
  std::signal(SIGPIPE, SIG_IGN);  // A crash of the server's is then an error of one test's.
  return {fdopen(answers[0], "r"), fdopen(requests[1], "w")};
}

// Its memory is the host's, so its tensors are read and written as the CPU's are.
class RemoteNeon final : public Backend {
 public:
  RemoteNeon(const std::string& processor, const std::string& arguments)
      : channel_(start_server(processor, arguments)),
        info_{.name = "cpu", .hardware = "NEON", .driver = processor, .limits = {}} {
    channel_.send(NeonRequest::ChannelBlock);
    expect_ok(answer());
    channel_block_ = channel_.receive<int>();
  }

  const DeviceInfo& info() const override { return info_; }
  DeviceCounters counters() const override { return {.dispatches = runs_}; }
  int channel_block() const override { return channel_block_; }
  BufferPtr allocate(std::size_t bytes) override { return allocate_host(bytes); }
  void upload(std::span<const std::byte> from, const BufferPtr& to, std::size_t offset) override {
    std::ranges::copy(from, to->host_data() + offset);
  }
  void download(const BufferPtr& from, std::size_t offset, std::span<std::byte> to) override {
    std::copy_n(from->host_data() + offset, to.size(), to.begin());
  }
  void flush() override {}
  void finish() override {}

  Status supports(const KernelSpec& spec) const override {
    const std::scoped_lock lock(mutex_);
    channel_.send(NeonRequest::Supports);
    channel_.send(spec);
    return answer();
  }

  Routine prepare(const KernelSpec& spec) override {
    Routine routine;
    routine.kernels.push_back(std::make_unique<RemoteKernel>(*this, spec));
    return routine;
  }

 private:
  class RemoteKernel final : public DeviceKernel {
   public:
    RemoteKernel(RemoteNeon& neon, KernelSpec spec)
        : DeviceKernel({.name = "remote"}), neon_(neon), spec_(std::move(spec)) {}

    void run(const Bindings& bindings, Window /*window*/,
             std::span<std::byte> /*scratch*/) const override {
      neon_.run(spec_, bindings);
    }

   private:
    RemoteNeon& neon_;
    KernelSpec spec_;
  };

  void run(const KernelSpec& spec, const Bindings& bindings) {
    const std::scoped_lock lock(mutex_);
    channel_.send(NeonRequest::Run);
    channel_.send(spec);
    channel_.send(bindings, spec);
    expect_ok(answer());
    channel_.receive_contents(*bindings.output, spec.output.type);
    ++runs_;
  }

  Status answer() const {
    channel_.flush();
    return channel_.receive_status();
  }

  static void expect_ok(const Status& status) {
    if (!status) throw Error(status.code(), status.message());
  }

  mutable std::mutex mutex_;
  mutable NeonChannel channel_;
  DeviceInfo info_;
  int channel_block_ = 0;
  std::atomic<std::int64_t> runs_{0};
};

Device remote_neon(const std::string& processor, const std::string& arguments) {
  return Internal::device(std::make_shared<RemoteNeon>(processor, arguments));
}

}  // namespace

Device neon_device() {
  static const Device device = kIsArm ? Device() : remote_neon("cortex-a53", "1");
  return device;
}

std::vector<Device> neon_devices() {
  if (kIsArm) return {neon_device()};
  static const Device newer = remote_neon("cortex-a76", "3");
  return {neon_device(), newer};
}

Device misrounding_neon_device() {
  static const Device device = remote_neon("cortex-a53", "1 towards-zero");
  return device;
}

std::vector<Tensor> on_neon(const Graph::ListFunction& function, std::vector<Tensor> inputs) {
  for (Tensor& input : inputs) input = input.to(neon_device());
  return function(inputs);
}

std::vector<Tensor> run_beside_neon(const Graph& graph, const std::vector<Tensor>& inputs,
                                    const Device& device, Precision precision) {
  const BackendPtr backend = Internal::backend(device);
  return Runner(
             Internal::state(graph),
             {.targets = {backend, backend->is_host() ? backend : Internal::backend(neon_device())},
              .placement = {.is_verified = true},
              .strict = true,
              .precision = precision})
      .run(inputs);
}

}  // namespace tercet::testing
