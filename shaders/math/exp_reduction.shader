#include "math/constants.shader"

#define kLog2E 1.442695f

// x = n ln 2 + r, with |r| at most about ln 2 / 2.
STRUCT(ExpReduction) {
  int n;
  float r;
};

// For |x| up to 170.
ExpReduction reduce_for_exp(float x) {
  float n = rint(x * kLog2E);
  precise float r = (x - n * kLn2Head) - n * kLn2Tail;
  ExpReduction reduced;
  reduced.n = to_int(n);
  reduced.r = r;
  return reduced;
}
