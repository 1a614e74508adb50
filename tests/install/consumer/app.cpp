// app CASE DEVICE... runs an ONNX test case on each device, and fails unless the output is right.
#include <iostream>
#include <span>
#include <tercet/tercet.hpp>

int main(int argc, char** argv) try {
  using namespace tercet;
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  const std::filesystem::path folder = arguments[1];
  const Tensor x = load_tensor(folder / "test_data_set_0/input_0.pb");
  const Tensor expected = load_tensor(folder / "test_data_set_0/output_0.pb");
  for (const char* device : arguments.subspan(2)) {
    const Session session(load_onnx(folder / "model.onnx"), {.device = device, .strict = true});
    const Tensor error = max(abs(session.run({x})[0] - expected));
    std::cout << "Tercet " TERCET_VERSION " on " << device << ": the error is " << error << '\n';
    if (!(error.to_vector<float>()[0] < 1e-5F)) return 1;
  }
  try {
    Device::open("nonsense");
  } catch (const Error& error) {  // Its type must cross the library's boundary.
    return error.code() == ErrorCode::InvalidArgument ? 0 : 1;
  }
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
