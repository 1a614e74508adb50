// What the register tiles need of the compiler. Include it before any other header.
#pragma once

// GCC's first scheduler moves loads up before it allocates registers, and then spills the sums. Its
// pass that pairs loads moves them down to where an in-order core must wait for each.
#if defined(__aarch64__) && !defined(__clang__)
#pragma GCC optimize("no-schedule-insns", "no-schedule-fusion")
#endif

// Sums stay in registers only if every loop over them is unrolled.
#define TERCET_UNROLLED _Pragma("GCC unroll 16")

// Hides how a pointer came about. Otherwise GCC keeps an offset for each vector that is reached
// from it, runs out of registers, and cannot load or store two vectors at once.
#define TERCET_OPAQUE(pointer) asm("" : "+r"(pointer))
