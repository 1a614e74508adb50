// A C face on tensors and layouts, for tensor_bridge.py. A tensor is a pointer to a Tensor. Null
// means an error, whose message tensor_error() gives.
#include <exception>
#include <functional>
#include <map>
#include <string>

#include "tercet/tercet.hpp"

namespace {

using namespace tercet;

std::string message;

struct Arguments {
  const Tensor& operator[](int i) const { return *tensors[i]; }
  int number(int i) const { return static_cast<int>(numbers[i]); }
  Dims numbers_from(int first) const { return Dims(numbers.subspan(first)); }

  const Tensor* const* tensors;
  std::span<const std::int64_t> numbers;
};

const std::map<std::string, Tensor (*)(const Arguments&)>& functions() {
  using A = const Arguments&;
  static const std::map<std::string, Tensor (*)(A)> table{
      {"sparse_coo", [](A a) { return sparse_coo(a[0], a[1], a.numbers_from(0)); }},
      {"sparse_compressed",
       [](A a) {
         return sparse_compressed(static_cast<Layout>(a.number(0)), a[0], a[1], a[2],
                                  a.numbers_from(1));
       }},
      {"jagged", [](A a) { return jagged(a[0], a[1]); }},
      {"to_layout",
       [](A a) {
         return to_layout(a[0], static_cast<Layout>(a.number(0)),
                          {.block = a.numbers_from(2), .dense_rank = a.number(1)});
       }},
      {"coalesce", [](A a) { return coalesce(a[0]); }},
      {"to_padded", [](A a) { return to_padded(a[0], a.number(0)); }},
      {"from_padded", [](A a) { return from_padded(a[0], a[1]); }},
      {"offsets", [](A a) { return a[0].offsets(); }},
      {"indices", [](A a) { return a[0].indices(); }},
      {"values", [](A a) { return a[0].values(); }},
      {"sin", [](A a) { return sin(a[0]); }},
      {"sum", [](A a) { return sum(a[0], a.numbers_from(0)); }},
      {"argmax", [](A a) { return argmax(a[0], a.number(0)); }},
      {"softmax", [](A a) { return softmax(a[0], a.numbers_from(0)); }},
      {"matmul", [](A a) { return matmul(a[0], a[1]); }},
  };
  return table;
}

Tensor* attempt_tensor(const std::function<Tensor()>& make) {
  try {
    return new Tensor(make());
  } catch (const std::exception& error) {
    message = error.what();
    return nullptr;
  }
}

}  // namespace

extern "C" {

const char* tensor_error() { return message.c_str(); }

/// On one CPU thread.
Tensor* tensor_wrap(void* data, int type, const std::int64_t* shape, std::size_t rank) {
  return attempt_tensor([&] {
    static const Device one_thread = Device::open("cpu", {.threads = 1});
    return Tensor::wrap(data, {static_cast<DataType>(type), Dims(std::span(shape, rank))})
        .to(one_thread);
  });
}

Tensor* tensor_call(const char* name, const Tensor* const* tensors, const std::int64_t* numbers,
                    std::size_t number_count) {
  return attempt_tensor([&] { return functions().at(name)({tensors, {numbers, number_count}}); });
}

/// Of a Strided tensor, which becomes contiguous. `facts` gets its type, rank and extents.
const void* tensor_memory(Tensor* tensor, std::int64_t* facts) {
  *tensor = contiguous(*tensor);
  facts[0] = static_cast<std::int64_t>(tensor->type());
  facts[1] = tensor->rank();
  std::ranges::copy(tensor->shape(), facts + 2);
  return tensor->bytes().data();
}

void tensor_release(Tensor* tensor) { delete tensor; }
}
