// What register tiles need of the compiler, and the headers that they use. A file of kernels
// includes this first, then chooses its instruction set, and then includes the "-inl" headers. So
// only those are compiled for that set.
#pragma once

// GCC's first scheduler moves loads up before it allocates registers, and then spills the sums. Its
// pass that pairs loads moves them down to where an in-order core must wait for each. Hoisting
// would part an epilogue's conversions from the work that they overlap with.
#if defined(__aarch64__) && !defined(__clang__)
#pragma GCC optimize("no-schedule-insns", "no-schedule-fusion", "no-code-hoisting")
#endif

#if defined(__aarch64__)
#include <arm_neon.h>
#else
#include <hwy/base.h>
#include <immintrin.h>
#endif

#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "neon/product/kernels/table.hpp"

#define TERCET_INLINE inline __attribute__((always_inline))
#define TERCET_INLINE_LAMBDA __attribute__((always_inline))

// Sums stay in registers only if every loop over them is unrolled.
#define TERCET_UNROLLED _Pragma("GCC unroll 16")

// Hides how a pointer came about. Otherwise GCC keeps an offset for each vector that is reached
// from it, and runs out of registers.
#define TERCET_OPAQUE(pointer) asm("" : "+r"(pointer))
