// What ONNX Runtime loads: a factory, which makes a provider for each of its sessions.
#include <map>
#include <memory>
#include <random>

#include "core/base/fail.hpp"
#include "provider/part.hpp"
#include "provider/partition.hpp"
#include "tercet/version.hpp"

namespace tercet::provider {
namespace {

// ONNX Runtime keeps a provider's options among the session's, under its name in lower case.
SessionOptions options_in(const OrtSessionOptions* session) {
  constexpr std::string_view kPrefix = "ep.tercetexecutionprovider.";
  OrtKeyValuePairs* entries = nullptr;
  Ort::ThrowOnError(Ort::GetApi().GetSessionOptionsConfigEntries(session, &entries));
  std::map<std::string, std::string> own;
  for (const auto& [key, value] : Ort::KeyValuePairs(entries).GetKeyValuePairs()) {
    if (key == "ep.context_enable" && value == "1")
      fail(ErrorCode::Unsupported, "Tercet writes no compiled model; leave out ep.context_enable");
    if (key.starts_with(kPrefix)) own[key.substr(kPrefix.size())] = value;
  }
  // As in ONNX Runtime, each session draws other random numbers.
  return parse_session_options(own, {.seed = std::random_device()()});
}

class Provider : public OrtEp {
 public:
  Provider(const OrtSessionOptions* session, const OrtLogger* logger)
      : OrtEp{}, options_(options_in(session)), logger_(logger) {
    ort_version_supported = kApiVersion;
    GetName = [](const OrtEp*) noexcept { return kProviderName; };
    GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* claims) noexcept {
      return status_of(
          [&] { static_cast<Provider*>(self)->claim(Ort::ConstGraph(graph), claims); });
    };
    Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** fused, std::size_t count,
                 OrtNodeComputeInfo** parts, OrtNode** /*for_compiled_models*/) noexcept {
      return status_of([&] {
        static_cast<Provider*>(self)->compile({graphs, count}, fused, parts);
      });
    };
    ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** parts, std::size_t count) noexcept {
      for (OrtNodeComputeInfo* part : std::span(parts, count)) delete static_cast<Part*>(part);
    };
  }

 private:
  void claim(const Ort::ConstGraph& graph, OrtEpGraphSupportInfo* claims) {
    const auto [parts, left_out] = partition(graph);
    for (const std::string& line : left_out) log(logger_, ORT_LOGGING_LEVEL_INFO, line);
    is_split_ = !left_out.empty();
    const OrtNodeFusionOptions fusion{kApiVersion, /*drop_constant_initializers=*/true};
    for (const std::vector<const OrtNode*>& nodes : parts)
      Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(claims, nodes.data(),
                                                                          nodes.size(), &fusion));
  }

  void compile(std::span<const OrtGraph*> graphs, const OrtNode** fused,
               OrtNodeComputeInfo** given) {
    std::vector<std::unique_ptr<Part>> parts;
    for (std::size_t i = 0; i < graphs.size(); ++i) {
      const Ort::ConstGraph graph(graphs[i]);
      // ONNX Runtime's workers spin after each of its own nodes, so it is better to use them.
      const bool shares_threads = is_split_ || graph.GetParentNode() != nullptr;
      parts.push_back(std::make_unique<Part>(graph, Ort::ConstNode(fused[i]), options_, logger_,
                                             shares_threads));
      ++options_.seed;
    }
    for (std::size_t i = 0; i < parts.size(); ++i) given[i] = parts[i].release();
  }

  SessionOptions options_;
  const OrtLogger* logger_;
  bool is_split_ = false;  // Of the graph that was last asked about, which is compiled next.
};

// Tercet finds a GPU itself, and its inputs and outputs are on the host. So it is offered for the
// CPU, which is often all that ONNX Runtime lists on a board.
OrtStatus* offer_devices(OrtEpFactory* self, const OrtHardwareDevice* const* hardware,
                         std::size_t count, OrtEpDevice** offers, std::size_t most,
                         std::size_t* offered) noexcept {
  *offered = 0;
  return status_of([&] {
    for (const OrtHardwareDevice* device : std::span(hardware, most > 0 ? count : 0)) {
      if (Ort::GetApi().HardwareDevice_Type(device) != OrtHardwareDeviceType_CPU) continue;
      Ort::ThrowOnError(Ort::GetEpApi().CreateEpDevice(self, device, nullptr, nullptr, offers));
      *offered = 1;
      return;
    }
  });
}

constexpr OrtEpFactory make_factory() {
  OrtEpFactory factory{};
  factory.ort_version_supported = kApiVersion;
  factory.GetName = [](const OrtEpFactory*) noexcept { return kProviderName; };
  factory.GetVendor = [](const OrtEpFactory*) noexcept { return "Tercet"; };
  factory.GetVendorId = [](const OrtEpFactory*) noexcept { return 0U; };
  factory.GetVersion = [](const OrtEpFactory*) noexcept { return TERCET_VERSION; };
  factory.GetSupportedDevices = offer_devices;
  factory.CreateEp = [](OrtEpFactory*, const OrtHardwareDevice* const*,
                        const OrtKeyValuePairs* const*, std::size_t,
                        const OrtSessionOptions* session, const OrtLogger* logger,
                        OrtEp** provider) noexcept {
    return status_of([&] { *provider = std::make_unique<Provider>(session, logger).release(); });
  };
  factory.ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept {
    delete static_cast<Provider*>(provider);
  };
  // It has no memory, copies or streams of its own.
  factory.CreateAllocator = [](OrtEpFactory*, const OrtMemoryInfo*, const OrtKeyValuePairs*,
                               OrtAllocator** allocator) noexcept -> OrtStatus* {
    *allocator = nullptr;
    return nullptr;
  };
  factory.ReleaseAllocator = [](OrtEpFactory*, OrtAllocator*) noexcept {};
  factory.CreateDataTransfer = [](OrtEpFactory*,
                                  OrtDataTransferImpl** transfer) noexcept -> OrtStatus* {
    *transfer = nullptr;
    return nullptr;
  };
  factory.IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
  return factory;
}

}  // namespace
}  // namespace tercet::provider

extern "C" {

OrtStatus* CreateEpFactories(const char* /*registered_name*/, const OrtApiBase* base,
                             const OrtLogger* /*logger*/, OrtEpFactory** factories,
                             std::size_t most, std::size_t* count) noexcept {
  using namespace tercet::provider;
  Ort::InitApi(base->GetApi(kApiVersion));
  return status_of([&] {
    if (most == 0) tercet::reject("there is no room for a factory");
    // Never freed, since a session may outlive the registration, and then still calls it.
    static OrtEpFactory factory = make_factory();
    factories[0] = &factory;
    *count = 1;
  });
}

OrtStatus* ReleaseEpFactory(OrtEpFactory* /*factory*/) noexcept { return nullptr; }

}  // extern "C"
