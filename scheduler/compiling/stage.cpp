#include "scheduler/compiling/stage.hpp"

#include "scheduler/compiling/host_values.hpp"

namespace tercet {

// In order, because what lies behind a read is meaningful only if the guards before it hold.
std::optional<ExtentValues> Stage::extents_for(const RunValues& values, const SymbolTable& symbols,
                                               const Backend& device, const BackendPtr& cpu) const {
  ExtentValues extents(symbols);
  if (!signature.match(values, device, extents)) return std::nullopt;
  std::vector<Tensor> given;
  if (reads.depend_on_data) signature.gather_inputs(values, given);
  HostValues host(given, cpu, &extents);
  for (std::size_t i = 0; i < reads.reads.size(); ++i) {
    const HostReads::Read& read = reads.reads[i];
    const int value = reads.program.outputs[i];
    if (!extents.evaluate_first(read.formulas_before)) return std::nullopt;
    if (read.contents.defined()) {
      if (!same_contents(host.read(reads.program, value), read.contents)) return std::nullopt;
      continue;
    }
    const std::vector<Extent> numbers = integers_in(host.value_of(reads.program, value));
    for (std::size_t k = 0; k < numbers.size(); ++k)
      extents.set(read.symbols[k], numbers[k].example());
  }
  if (!extents.evaluate_first(symbols.size())) return std::nullopt;
  return extents;
}

}  // namespace tercet
