// A qemu plugin that counts how often each block of instructions runs between two marks.
//
//   qemu-aarch64 -plugin libtercet_block_plugin.so,to=FILE PROGRAM
//
// FILE gets a line for each block, with its address, its count and its instructions, all in
// hexadecimal. An empty line ends a stretch. Debian has no header for plugins, so version 1 of the
// interface is declared here.
#include <cstdint>
#include <cstring>
#include <deque>
#include <fstream>
#include <string_view>
#include <vector>

struct Block;
struct Instruction;

extern "C" {
using SystemCallHook = void(std::uint64_t, unsigned, std::int64_t);  // Its arguments follow.
void qemu_plugin_register_vcpu_syscall_cb(std::uint64_t plugin, SystemCallHook* hook);
void qemu_plugin_register_vcpu_tb_trans_cb(std::uint64_t plugin,
                                           void (*hook)(std::uint64_t, Block*));
void qemu_plugin_register_vcpu_tb_exec_inline(Block* block, int operation, void* counter,
                                              std::uint64_t amount);
std::size_t qemu_plugin_tb_n_insns(const Block* block);
std::uint64_t qemu_plugin_tb_vaddr(const Block* block);
Instruction* qemu_plugin_tb_get_insn(const Block* block, std::size_t index);
const void* qemu_plugin_insn_data(const Instruction* instruction);

int qemu_plugin_version = 1;
}

namespace {

constexpr std::int64_t kMark = 173;  // getppid
constexpr int kAdd = 0;

struct CountedBlock {
  std::uint64_t address = 0;
  std::uint64_t count = 0;
  std::vector<std::uint32_t> words;
};

struct Recorder {
  std::ofstream file;
  std::deque<CountedBlock> blocks;  // The counts must not move.
  bool is_recording = false;
};

Recorder& recorder() {
  static Recorder only;
  return only;
}

void on_system_call(std::uint64_t /*plugin*/, unsigned /*core*/, std::int64_t number) {
  if (number != kMark) return;
  auto& [file, blocks, is_recording] = recorder();
  for (CountedBlock& block : blocks) {
    if (is_recording && block.count > 0) {
      file << block.address << ' ' << block.count;
      for (const std::uint32_t word : block.words) file << ' ' << word;
      file << '\n';
    }
    block.count = 0;
  }
  if (is_recording) file << '\n' << std::flush;
  is_recording = !is_recording;
}

void on_translation(std::uint64_t /*plugin*/, Block* block) {
  CountedBlock& counted = recorder().blocks.emplace_back();
  counted.address = qemu_plugin_tb_vaddr(block);
  counted.words.resize(qemu_plugin_tb_n_insns(block));
  for (std::size_t i = 0; i < counted.words.size(); ++i) {
    std::memcpy(&counted.words[i], qemu_plugin_insn_data(qemu_plugin_tb_get_insn(block, i)),
                sizeof(std::uint32_t));
  }
  qemu_plugin_register_vcpu_tb_exec_inline(block, kAdd, &counted.count, 1);
}

}  // namespace

extern "C" int qemu_plugin_install(std::uint64_t plugin, const void* /*info*/, int argc,
                                   char** argv) {
  constexpr std::string_view kOption = "to=";
  if (argc != 1 || !std::string_view(argv[0]).starts_with(kOption)) return 1;
  recorder().file.open(argv[0] + kOption.size());
  if (!recorder().file) return 1;
  recorder().file << std::hex;
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
  return 0;
}
