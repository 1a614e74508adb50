// How much a kernel has to do, for placement and for the trace.
#pragma once

#include "core/kernels/primitive.hpp"

namespace tercet {

struct Work {
  double bytes = 0;  ///< Read and written, each distinct element once.
  double flops = 0;  ///< Two per multiply-add, and one per other operator and element.
  double elementary_functions =
      0;                ///< Those of the other operators that are exp, sin and the like.
  double launches = 1;  ///< Of which each waits for the one before.
};

Work work_of(const KernelSpec& spec);

}  // namespace tercet
