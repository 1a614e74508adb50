// Constants in parts that sum to them. The first part of ln 2 is short enough to multiply an
// exponent exactly, with no help from a fused multiply-add.
#define kLn2Head 0.69314575f
#define kLn2Tail 1.4286068e-06f
#define kHalfPiHead 1.5707964f
#define kHalfPiTail -4.371139e-08f
