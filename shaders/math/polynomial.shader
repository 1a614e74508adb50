// POLYNOMIAL_N(k, x) is k[0] + k[1] x + ... + k[N - 1] x^(N - 1), by Horner's rule. Macros keep the
// indices constant, so the tables never reach memory. scripts/coefficients/gpu.py derives them.
#define HORNER_2(k, i, x) multiply_add(k[i + 1], x, k[i])
#define HORNER_3(k, i, x) multiply_add(HORNER_2(k, i + 1, x), x, k[i])
#define HORNER_4(k, i, x) multiply_add(HORNER_3(k, i + 1, x), x, k[i])
#define HORNER_5(k, i, x) multiply_add(HORNER_4(k, i + 1, x), x, k[i])
#define HORNER_6(k, i, x) multiply_add(HORNER_5(k, i + 1, x), x, k[i])
#define HORNER_7(k, i, x) multiply_add(HORNER_6(k, i + 1, x), x, k[i])
#define HORNER_8(k, i, x) multiply_add(HORNER_7(k, i + 1, x), x, k[i])
#define HORNER_9(k, i, x) multiply_add(HORNER_8(k, i + 1, x), x, k[i])

#define POLYNOMIAL_2(k, x) HORNER_2(k, 0, x)
#define POLYNOMIAL_3(k, x) HORNER_3(k, 0, x)
#define POLYNOMIAL_5(k, x) HORNER_5(k, 0, x)
#define POLYNOMIAL_6(k, x) HORNER_6(k, 0, x)
#define POLYNOMIAL_7(k, x) HORNER_7(k, 0, x)
#define POLYNOMIAL_8(k, x) HORNER_8(k, 0, x)
#define POLYNOMIAL_9(k, x) HORNER_9(k, 0, x)
