// The reader of ONNX's TensorProto files.
#include "fuzz.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tercet::fuzz::read_and_save_tensor({data, size}, "tensor.pb");
  return 0;
}
