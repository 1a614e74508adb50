// The reader of NumPy's files.
#include "fuzz.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tercet::fuzz::read_and_save_tensor({data, size}, "tensor.npy");
  return 0;
}
