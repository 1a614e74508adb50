#include "support/neon_protocol.hpp"

#include <algorithm>
#include <utility>

#include "core/base/fail.hpp"
#include "core/kernels/resampling.hpp"

namespace tercet::testing {
namespace {

std::span<std::string> strings_in(const Buffer& buffer) {
  return {reinterpret_cast<std::string*>(buffer.host_data()), buffer.size() / sizeof(std::string)};
}

template <std::size_t... Index>
Primitive primitive_numbered(std::size_t index, std::index_sequence<Index...> /*all*/) {
  return std::array{Primitive(std::in_place_index<Index>)...}.at(index);
}

}  // namespace

void NeonChannel::write(const void* bytes, std::size_t size) {
  if (size > 0 && std::fwrite(bytes, size, 1, out_) != 1) flush();
}

void NeonChannel::flush() {
  if (std::fflush(out_) != 0 || std::ferror(out_) != 0)
    fail(ErrorCode::DeviceFailure, "the connection to the NEON server is lost");
}

void NeonChannel::read(void* bytes, std::size_t size) {
  if (size > 0 && std::fread(bytes, size, 1, in_) != 1)
    fail(ErrorCode::DeviceFailure, "the NEON server has crashed, or did not start");
}

std::optional<NeonRequest> NeonChannel::receive_request() {
  const int first = std::fgetc(in_);
  return first == EOF ? std::nullopt : std::optional(static_cast<NeonRequest>(first));
}

void NeonChannel::send(const std::string& text) {
  send(text.size());
  write(text.data(), text.size());
}

std::string NeonChannel::receive_text() {
  std::string text(receive<std::size_t>(), '\0');
  read(text.data(), text.size());
  return text;
}

void NeonChannel::send(const Status& status) {
  send(status.code());
  send(status.message());
}

Status NeonChannel::receive_status() {
  const auto code = receive<ErrorCode>();
  return {code, receive_text()};
}

void NeonChannel::send(const Expression& expression) {
  send(std::vector(expression.instructions().begin(), expression.instructions().end()));
}

void NeonChannel::send(const Primitive& primitive) {
  send(primitive.index());
  const auto send_family = [this]<class Family>(const Family& family) {
    if constexpr (std::is_same_v<Family, MapPrimitive>) {
      send(family.expression);
    } else if constexpr (std::is_same_v<Family, ResizePrimitive>) {
      send(family.resampling->moves_bits);
      send(family.resampling->outside_value);
      send(family.resampling->axes.size());
      for (const AxisTaps& axis : family.resampling->axes) {
        send(axis.outputs());
        for (std::int64_t i = 0; i < axis.outputs(); ++i)
          send(std::vector(axis.of(i).begin(), axis.of(i).end()));
      }
    } else {
      send(family);
    }
  };
  std::visit(send_family, primitive);
}

Primitive NeonChannel::receive_primitive() {
  const auto receive_family = [this]<class Family>(Family& family) {
    if constexpr (std::is_same_v<Family, MapPrimitive>) {
      family.expression = Expression(receive_list<Instruction>());
    } else if constexpr (std::is_same_v<Family, ResizePrimitive>) {
      Resampling resampling{{}, receive<bool>(), receive<double>()};
      resampling.axes.resize(receive<std::size_t>());
      for (AxisTaps& axis : resampling.axes) {
        for (auto left = receive<std::int64_t>(); left > 0; --left)
          axis.append(receive_list<Tap>());
      }
      family.resampling = std::make_shared<const Resampling>(std::move(resampling));
    } else {
      family = receive<Family>();
    }
  };
  Primitive primitive = primitive_numbered(
      receive<std::size_t>(), std::make_index_sequence<std::variant_size_v<Primitive>>());
  std::visit(receive_family, primitive);
  return primitive;
}

void NeonChannel::send(const KernelSpec& spec) {
  send(spec.primitive);
  send(spec.inputs);
  send(spec.output);
  send(spec.fast_math);
  send(spec.constants);
  for (const std::optional<FusedMap>* fused : {&spec.load, &spec.store}) {
    send(fused->has_value());
    if (!fused->has_value()) continue;
    send((*fused)->expression);
    send((*fused)->shape);
    send((*fused)->inputs);
  }
}

KernelSpec NeonChannel::receive_spec() {
  KernelSpec spec{receive_primitive(), receive_list<View>(), receive<View>()};
  spec.fast_math = receive<FastMath>();
  spec.constants = receive_list<std::optional<ConstantFacts>>();
  for (std::optional<FusedMap>* fused : {&spec.load, &spec.store}) {
    if (receive<bool>())
      *fused =
          FusedMap{Expression(receive_list<Instruction>()), receive<Dims>(), receive_list<View>()};
  }
  return spec;
}

void NeonChannel::send_contents(const Buffer& buffer, DataType type) {
  if (type != DataType::String) return write(buffer.host_data(), buffer.size());
  for (const std::string& text : strings_in(buffer)) send(text);
}

void NeonChannel::receive_contents(const Buffer& buffer, DataType type) {
  if (type != DataType::String) return read(buffer.host_data(), buffer.size());
  for (std::string& text : strings_in(buffer)) text = receive_text();
}

void NeonChannel::send(const Bindings& bindings, const KernelSpec& spec) {
  std::vector<View> views = spec.load ? spec.load->inputs : spec.inputs;
  if (spec.store) views.insert(views.end(), spec.store->inputs.begin(), spec.store->inputs.end());
  views.push_back(spec.output);
  std::vector<BufferPtr> buffers = bindings.inputs;
  buffers.push_back(bindings.output);
  send(buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const std::size_t first = std::ranges::find(buffers, buffers[i]) - buffers.begin();
    send(first);
    if (first != i) continue;
    send(views.at(i).type);
    send(buffers[i]->size());
    send_contents(*buffers[i], views[i].type);
  }
}

Bindings NeonChannel::receive_bindings() {
  std::vector<BufferPtr> buffers(receive<std::size_t>());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (const auto first = receive<std::size_t>(); first != i) {
      buffers[i] = buffers.at(first);
      continue;
    }
    const auto type = receive<DataType>();
    const auto bytes = receive<std::size_t>();
    buffers[i] = type == DataType::String ? allocate_strings(bytes / sizeof(std::string))
                                          : allocate_host(bytes);
    receive_contents(*buffers[i], type);
  }
  return {{buffers.begin(), buffers.end() - 1}, buffers.back(), nullptr};
}

}  // namespace tercet::testing
