// An application of ONNX Runtime's C++ API: user RUNTIME_LIBRARY PROVIDER_LIBRARY MODEL.
// It prints the model's output "y" for an input "x" of float32[2, 3].
#include <dlfcn.h>
#include <onnxruntime_cxx_api.h>

#include <array>
#include <iostream>
#include <span>

namespace {

void run(const char* provider, const char* model) {
  Ort::Env environment;
  environment.RegisterExecutionProviderLibrary("tercet", provider);
  std::vector<Ort::ConstEpDevice> devices = environment.GetEpDevices();
  std::erase_if(devices, [](const Ort::ConstEpDevice& device) {
    return std::string_view(device.EpName()) != "TercetExecutionProvider";
  });
  Ort::SessionOptions options;
  options.AddConfigEntry("session.disable_cpu_ep_fallback", "1");
  const std::unordered_map<std::string, std::string> own{{"device", "vulkan"}, {"strict", "1"}};
  options.AppendExecutionProvider_V2(environment, devices, own);
  Ort::Session session(environment, model, options);

  std::array<float, 6> values{-2, -1, 0, 1, 2, 3};
  const std::array<std::int64_t, 2> shape{2, 3};
  const Ort::Value x =
      Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault),
                               values.data(), values.size(), shape.data(), shape.size());
  const std::array names{"x", "y"};
  const std::vector<Ort::Value> y = session.Run(Ort::RunOptions(), &names[0], &x, 1, &names[1], 1);
  for (const float value : std::span(y[0].GetTensorData<float>(), values.size()))
    std::cout << value << ' ';
}

}  // namespace

int main(int count, char** arguments) try {
  void* const runtime = count == 4 ? dlopen(arguments[1], RTLD_NOW) : nullptr;
  if (runtime == nullptr) return 2;
  const auto api_base = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(runtime, "OrtGetApiBase"));
  Ort::InitApi(api_base()->GetApi(ORT_API_VERSION));
  run(arguments[2], arguments[3]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
