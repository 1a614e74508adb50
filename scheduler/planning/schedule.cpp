#include "scheduler/planning/schedule.hpp"

#include <unordered_set>

#include "scheduler/prepared_operator.hpp"

namespace tercet {
namespace {

std::vector<bool> needed_entries(const Program& program) {
  std::vector<bool> needed(program.entries.size());
  for (const int output : program.outputs) needed[output] = true;
  for (std::size_t entry = needed.size(); entry-- > 0;) {
    const auto* call = std::get_if<TapeEntry::Call>(&program.entries[entry].source);
    if (!needed[entry] || call == nullptr) continue;
    for (const int operand : call->operands) needed[operand] = true;
  }
  return needed;
}

class ScheduleBuilder {
 public:
  ScheduleBuilder(const Program& program, const Backend& device)
      : program_(program), device_(device), values_(program.entries.size()) {}

  Schedule build() {
    const std::vector<bool> needed = needed_entries(program_);
    for (std::size_t entry = 0; entry < needed.size(); ++entry) {
      if (needed[entry]) values_[entry] = store(program_.entries[entry]);
    }
    for (const int entry : program_.outputs) schedule_.outputs.push_back(as_output(entry));
    return std::move(schedule_);
  }

 private:
  StoredValue store(const TapeEntry& entry) {
    if (const auto* input = std::get_if<TapeEntry::Input>(&entry.source)) {
      return add_storage({byte_size(entry.info), input->number}, View::dense(entry.info));
    }
    if (const auto* constant = std::get_if<Tensor>(&entry.source)) {
      const TensorState& state = Internal::state(*constant);
      return add_storage({.bytes = state.buffer->size(), .constant = state.buffer}, state.view);
    }
    const auto& call = std::get<TapeEntry::Call>(entry.source);
    const StoredValue& first = values_[call.operands[0]];
    if (const auto view = output_as_view(call.op, first.view)) return {first.storage, *view};
    return add_task(call, entry.info);
  }

  StoredValue add_storage(Storage storage, const View& view) {
    schedule_.storages.push_back(std::move(storage));
    return {static_cast<int>(schedule_.storages.size()) - 1, view};
  }

  StoredValue add_task(const TapeEntry::Call& call, const TensorInfo& info) {
    const StoredValue output = add_storage({byte_size(info)}, View::dense(info));
    std::vector<View> views;
    std::vector<int> storages;
    for (const int operand : call.operands) {
      views.push_back(values_[operand].view);
      storages.push_back(values_[operand].storage);
    }
    Task task{lower_operator(call.op, views, output.view), storages, output.storage, info,
              call.node};
    const Status support = device_support(device_, views, output.view, task.launches);
    task.falls_back = !support;
    task.reason = support.message();
    schedule_.tasks.push_back(std::move(task));
    return output;
  }

  // The caller may write to an output, so it must not alias an input, a weight or another output.
  StoredValue as_output(int entry) {
    const StoredValue& value = values_[entry];
    const Storage& storage = schedule_.storages[value.storage];
    const TensorInfo& info = program_.entries[entry].info;
    const bool is_whole_result = storage.input < 0 && !storage.constant &&
                                 value.view.is_contiguous() && storage.bytes == byte_size(info);
    if (is_whole_result && handed_out_.insert(value.storage).second) {
      return {value.storage, View::dense(info)};
    }
    const auto* call = std::get_if<TapeEntry::Call>(&program_.entries[entry].source);
    return add_task({Copy{}, {entry}, call != nullptr ? call->node : -1}, info);
  }

  const Program& program_;
  const Backend& device_;
  std::vector<StoredValue> values_;
  std::unordered_set<int> handed_out_;
  Schedule schedule_;
};

}  // namespace

Schedule make_schedule(const Program& program, const Backend& device) {
  return ScheduleBuilder(program, device).build();
}

}  // namespace tercet
