// A qemu plugin that records every instruction that a program executes between two marks.
//
//   qemu-aarch64 -plugin libtercet_trace_plugin.so,to=FILE PROGRAM
//
// FILE gets two 32-bit words for each: the instruction, and the low half of its address. Two zeros
// end a stretch. Debian has no header for plugins, so version 1 of the interface is declared here.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string_view>

struct Block;
struct Instruction;

extern "C" {
using SystemCallHook = void(std::uint64_t, unsigned, std::int64_t);  // Its arguments follow.
void qemu_plugin_register_vcpu_syscall_cb(std::uint64_t plugin, SystemCallHook* hook);
void qemu_plugin_register_vcpu_tb_trans_cb(std::uint64_t plugin,
                                           void (*hook)(std::uint64_t, Block*));
void qemu_plugin_register_vcpu_insn_exec_cb(Instruction* instruction, void (*hook)(unsigned, void*),
                                            int flags, std::uint64_t data);
std::size_t qemu_plugin_tb_n_insns(const Block* block);
Instruction* qemu_plugin_tb_get_insn(const Block* block, std::size_t index);
const void* qemu_plugin_insn_data(const Instruction* instruction);
std::uint64_t qemu_plugin_insn_vaddr(const Instruction* instruction);

int qemu_plugin_version = 1;
}

namespace {

constexpr std::int64_t kMark = 173;  // getppid

std::FILE* trace = nullptr;
bool is_recording = false;

void on_instruction(unsigned /*core*/, void* record) {
  if (is_recording) std::fwrite(&record, sizeof(record), 1, trace);
}

void on_system_call(std::uint64_t /*plugin*/, unsigned core, std::int64_t number) {
  if (number != kMark) return;
  on_instruction(core, nullptr);
  std::fflush(trace);
  is_recording = !is_recording;
}

void on_translation(std::uint64_t /*plugin*/, Block* block) {
  for (std::size_t i = 0; i < qemu_plugin_tb_n_insns(block); ++i) {
    Instruction* instruction = qemu_plugin_tb_get_insn(block, i);
    std::uint32_t word = 0;
    std::memcpy(&word, qemu_plugin_insn_data(instruction), sizeof(word));
    qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_instruction, 0,
                                           qemu_plugin_insn_vaddr(instruction) << 32 | word);
  }
}

}  // namespace

extern "C" int qemu_plugin_install(std::uint64_t plugin, const void* /*info*/, int argc,
                                   char** argv) {
  constexpr std::string_view kOption = "to=";
  if (argc != 1 || !std::string_view(argv[0]).starts_with(kOption)) return 1;
  trace = std::fopen(argv[0] + kOption.size(), "wb");
  if (trace == nullptr) return 1;
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
  return 0;
}
