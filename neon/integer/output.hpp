// Writing an integer product's finished sums: by a Requantizer if one matches, else by a Storer.
#pragma once

#include <string>

#include "neon/gemm/storer.hpp"
#include "neon/integer/requantizer.hpp"

namespace tercet::neon::integer {

class Output {
 public:
  /// Takes what gemm::Storer does.
  Output(const KernelSpec& spec, std::int64_t columns, std::int64_t sums_pitch,
         std::int64_t tile_size, gemm::ScratchLayout& layout)
      : requantizer_(Requantizer::match(spec, columns)),
        storer_(requantizer_ ? KernelSpec{spec.primitive, spec.inputs, spec.output} : spec, columns,
                sums_pitch, tile_size, layout) {}

  std::string kernel_name(const std::string& family) const {
    return storer_.kernel_name(requantizer_ ? family + "_requantize" : family);
  }

  const gemm::Storer& storer() const { return storer_; }

  /// Each row of `sums` must be readable up to a multiple of kLineUnit elements.
  void store(const Bindings& bindings, gemm::Storer::Writer& writer, const gemm::Source& sums,
             gemm::Range rows, gemm::Range columns) const {
    if (requantizer_) return requantizer_->store(bindings, sums, rows, columns);
    writer.store(sums, rows, columns);
  }

 private:
  std::optional<Requantizer> requantizer_;
  gemm::Storer storer_;
};

}  // namespace tercet::neon::integer
