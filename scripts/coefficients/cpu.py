"""Derives the constants of the CPU's elementary functions, and checks that neon/math/ holds them.

With --write it replaces those that differ; run clang-format afterwards.
"""

import re
import sys
from pathlib import Path

import mpmath as mp
from command import check_sources
from minimax import Fit, fit_basis, fit_odd, fit_polynomial, fraction_words, split, ulp

SOURCES = Path(__file__).resolve().parents[2] / "neon" / "math"

# The reductions round their quotients in float32, so they overshoot their ranges a little.
EXP_LIMIT = mp.log(2) / 2 * 1.0001
SIN_LIMIT = mp.pi / 2 * 1.01
TAN_LIMIT = mp.pi / 4 * 1.01


def fit_tan() -> Fit:
    """tan r = (r + c1 r^3) / (1 + c0 r^2 + c2 r^4), made linear by multiplying out."""
    return fit_basis(
        lambda r: mp.tan(r) - r,
        [lambda r: -mp.tan(r) * r**2, lambda r: r**3, lambda r: -mp.tan(r) * r**4],
        (0, TAN_LIMIT),
        lambda r: 2**24 / (r - r**3 * 2 / 21),  # Relative to the numerator of Pade's approximant.
    )


def fits() -> dict[str, Fit]:
    """Each weight turns the polynomial's error into ULP of the result that it is a part of."""
    exp_range = (-EXP_LIMIT, EXP_LIMIT)
    return {
        "kExpm1": fit_polynomial(
            lambda r: (mp.expm1(r) - r) / r**2, 5, exp_range, lambda r: r**2 / ulp(mp.expm1(r))
        ),
        "kSinh": fit_odd(mp.sinh, 2, EXP_LIMIT),
        "kCosh": fit_polynomial(
            lambda r: (mp.cosh(r) - 1) / r**2,
            3,
            (0, EXP_LIMIT),
            lambda r: r**2 / ulp(1),
            lambda r: r**2,
        ),
        "kLog1p": fit_polynomial(
            lambda r: (mp.log1p(r) - r) / r**2,
            8,
            (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1),
            lambda r: r**2 / ulp(mp.log1p(r)),
        ),
        "kAtanh": fit_odd(mp.atanh, 5, 0.5),
        "kSin": fit_odd(mp.sin, 4, SIN_LIMIT),
        "kTan": fit_tan(),
        "kAsin": fit_odd(mp.asin, 5, 0.5),
        "kAtan": fit_odd(mp.atan, 8, 1),
        "kErf": fit_polynomial(
            lambda x: mp.erf(x) / x - 1, 6, (0, 1), lambda x: x / ulp(mp.erf(x)), lambda x: x**2
        ),
        "kErfcFourthRoot": fit_polynomial(
            lambda x: mp.erfc(x) ** 0.25,
            9,
            (1, 3.92),
            lambda x: 4 * mp.erfc(x) ** 0.75 / ulp(mp.erf(x)),
            lambda x: x - 1,
        ),
    }


def float_literals(values: list[float]) -> list[str]:
    return [re.sub(r"\.?0*p", "p", value.hex()) + "F" for value in values]


def reduction_constants() -> dict[str, list[str]]:
    turns_per_radian = [0, *fraction_words(1 / (2 * mp.pi), 7)]
    return {
        "kPi": float_literals(split(mp.pi, 3)),
        "kInversePi": float_literals(split(1 / mp.pi, 1)),
        "kLn2": float_literals(split(mp.log(2), 2)),
        "kLog2E": float_literals(split(1 / mp.log(2), 1)),
        "kSqrtHalf": float_literals(split(mp.sqrt(0.5), 1)),
        "kTurnsPerRadian": [f"0x{word:08x}" for word in turns_per_radian],
    }


def is_current(name: str, literals: list[str], write: bool) -> bool:
    """Whether the sources now define `name` as `literals`."""
    wanted = literals[0] if len(literals) == 1 else "{" + ", ".join(literals) + "}"
    for path in sorted(SOURCES.glob("*.hpp")):
        text = path.read_text()
        if definition := re.search(rf"\b{name} =\s([^;]*);", text):
            if re.sub(r"\s", "", definition[1]) == wanted.replace(" ", ""):
                return True
            print(f"{path.name}: {name} should be {wanted}")
            if write:
                path.write_text(text[: definition.start(1)] + wanted + text[definition.end(1) :])
            return write
    print(f"{name} is not defined")
    return False


if __name__ == "__main__":
    sys.exit(check_sources(__doc__, fits, reduction_constants(), float_literals, is_current))
