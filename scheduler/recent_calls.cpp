#include "scheduler/recent_calls.hpp"

#include <algorithm>
#include <functional>
#include <list>

namespace tercet {
namespace {

constexpr std::size_t kMostCalls = 16;
constexpr std::size_t kMostInputs = 8;
constexpr std::int64_t kMostElements = std::int64_t{1} << 16;

// All of a tensor but its memory. The default is that of an undefined one.
struct TensorForm {
  View view{};
  BackendPtr backend{};

  static TensorForm of(const Tensor& tensor) {
    if (!tensor.defined()) return {};
    return {Internal::state(tensor).view, Internal::state(tensor).backend};
  }

  bool matches(const Tensor& tensor) const {
    if (!tensor.defined()) return !backend;
    const TensorState& state = Internal::state(tensor);
    return !state.builder && state.backend == backend && state.view == view;
  }
};

struct Entry {
  Operator op;
  std::vector<TensorForm> inputs;
  TensorForm output;
  PreparedCall call;
};

// Set once the thread's entries are destroyed, after which a static's destructor may still call.
thread_local bool has_ended = false;

std::list<Entry>& latest_first() {
  struct Entries {
    ~Entries() { has_ended = true; }
    std::list<Entry> list;
  };
  thread_local Entries entries;
  return entries.list;
}

}  // namespace

const PreparedCall* find_recent_call(const Operator& op, std::span<const Tensor> inputs,
                                     const Tensor& output) {
  if (has_ended) return nullptr;
  std::list<Entry>& entries = latest_first();
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
    return entry.op == op && entry.output.matches(output) &&
           std::equal(entry.inputs.begin(), entry.inputs.end(), inputs.begin(), inputs.end(),
                      std::mem_fn(&TensorForm::matches));
  });
  if (found == entries.end()) return nullptr;
  entries.splice(entries.begin(), entries, found);
  return &found->call;
}

void remember_call(const Operator& op, std::span<const Tensor> inputs, const Tensor& output,
                   PreparedCall call) {
  const auto is_large = [](const Tensor& tensor) { return tensor.size() > kMostElements; };
  if (has_ended || inputs.size() > kMostInputs || call.result.size() > kMostElements ||
      std::any_of(inputs.begin(), inputs.end(), is_large)) {
    return;
  }
  std::vector<TensorForm> forms(inputs.size());
  std::transform(inputs.begin(), inputs.end(), forms.begin(), TensorForm::of);
  std::list<Entry>& entries = latest_first();
  entries.push_front({op, std::move(forms), TensorForm::of(output), std::move(call)});
  if (entries.size() > kMostCalls) entries.pop_back();
}

void forget_recent_calls() { latest_first().clear(); }

}  // namespace tercet
