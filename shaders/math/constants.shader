// Constants in parts that sum to them. The first part of ln 2 is short enough to multiply an
// exponent exactly, with no help from a fused multiply-add.
constant float kLn2[2] = {0.69314575f, 1.4286068e-06f};
constant float kHalfPi[2] = {1.5707964f, -4.371139e-08f};
