// Runs a fuzz target once on each file, without libFuzzer.
#include "core/base/whole_file.hpp"
#include "fuzz.hpp"

int main(int argc, char** argv) try {
  for (const char* path : std::span(argv, argc).subspan(1)) {
    const std::string bytes = tercet::read_file(path);
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
