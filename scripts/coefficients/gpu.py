"""Derives the constants of the GPU's elementary functions, and checks that shaders/math/ has them.

With --write it replaces those that differ.
"""

import re
import sys
import textwrap
from pathlib import Path

import mpmath as mp
import numpy as np
from command import check_sources
from minimax import Fit, Function, Real, fit_odd, fit_polynomial, fraction_words, split, ulp

SOURCES = Path(__file__).resolve().parents[2] / "shaders" / "math"
LINE_WIDTH = 100

# The reductions round their quotients in float32, so they overshoot their ranges a little.
EXP_LIMIT = mp.log(2) / 2 * 1.0001
ANGLE_LIMIT = mp.pi / 4 * 1.001


def fit_even(function: Function, terms: int, limit: Real) -> Fit:
    """P, for function(x) = 1 + x^2 P(x^2) on [-limit, limit]. The error is in ULP."""
    return fit_polynomial(
        lambda x: (function(x) - 1) / x**2,
        terms,
        (0, limit),
        lambda x: x**2 / ulp(function(x)),
        lambda x: x**2,
    )


def fit_remainder(function: Function, terms: int, interval: tuple[Real, Real]) -> Fit:
    """P, for function(x) = function(0) + x + x^2 P(x). The error is in ULP."""
    return fit_polynomial(
        lambda x: (function(x) - function(0) - x) / x**2,
        terms,
        interval,
        lambda x: x**2 / ulp(function(x)),
    )


def fits() -> dict[str, Fit]:
    return {
        "kExp": fit_remainder(mp.exp, 5, (-EXP_LIMIT, EXP_LIMIT)),
        "kLog1p": fit_remainder(mp.log1p, 8, (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)),
        "kSinh": fit_odd(mp.sinh, 2, EXP_LIMIT),
        "kCosh": fit_even(mp.cosh, 3, EXP_LIMIT),
        "kTanh": fit_odd(mp.tanh, 5, 0.625),
        "kAtanh": fit_odd(mp.atanh, 5, 0.5),
        "kSin": fit_odd(mp.sin, 3, ANGLE_LIMIT),
        "kCos": fit_even(mp.cos, 3, ANGLE_LIMIT),
        "kTan": fit_odd(mp.tan, 6, ANGLE_LIMIT),
        "kAsin": fit_odd(mp.asin, 5, 0.5),
        "kAtan": fit_odd(mp.atan, 8, 1),
        "kErf": fit_polynomial(
            lambda x: mp.erf(x) / x, 7, (0, 1), lambda x: x / ulp(mp.erf(x)), lambda x: x**2
        ),
        "kErfcFourthRoot": fit_polynomial(
            lambda t: mp.erfc(1 + t) ** 0.25,
            9,
            (0, 2.92),
            lambda t: 4 * mp.erfc(1 + t) ** 0.75 / ulp(0.5),
        ),
    }


def split_at(value: Real, places: list[int]) -> list[float]:
    """Floats that sum to `value`. All but the last end at the given binary places."""
    parts: list[float] = []
    for place in places:
        parts.append(float(mp.ldexp(mp.nint(mp.ldexp(value, place)), -place)))
        value = value - parts[-1]
    return parts + split(value, 1)


def float_literals(values: list[float]) -> list[str]:
    """The shortest decimals that read back exactly: GLSL has no hexadecimal floats."""
    return [f"{np.float32(value)!s}f" for value in values]


def word_literals(words: list[int]) -> list[str]:
    return [f"0x{word:08x}u" for word in words]


def fixed_point_literals(values: list[Real]) -> list[str]:
    """Fractions in units of 2^-32."""
    return word_literals([int(mp.nint(mp.ldexp(value, 32))) for value in values])


def reduction_constants() -> dict[str, list[str]]:
    ln2, half_pi = split(mp.log(2), 2, bits=16), split(mp.pi / 2, 2)
    return {
        "kLn2Head": float_literals(ln2[:1]),
        "kLn2Tail": float_literals(ln2[1:]),
        "kLog2E": float_literals(split(1 / mp.log(2), 1)),
        "kSqrtHalf": float_literals(split(mp.sqrt(0.5), 1)),
        "kHalfPiHead": float_literals(half_pi[:1]),
        "kHalfPiTail": float_literals(half_pi[1:]),
        "kHalfPiParts": float_literals(split_at(mp.pi / 2, [11, 24, 36])),
        "kTwoOverPi": float_literals(split(2 / mp.pi, 1)),
        "kTurnsPerRadian": word_literals(fraction_words(2**-12 / (2 * mp.pi), 7)),
        "kQuarterPiWord": word_literals(fraction_words(mp.pi / 4, 1)),
        "kLog2Series": fixed_point_literals([1 / mp.log(2) / (4 * k + 2) for k in range(6)]),
        "kExp2Series": fixed_point_literals([mp.log(2) ** k / mp.fac(k) for k in range(1, 11)]),
        "kSqrtHalfWord": fixed_point_literals([mp.sqrt(0.5)]),
    }


def definition(name: str, literals: list[str]) -> str:
    """A macro, or a table within a function."""
    if len(literals) == 1:
        return f"#define {name} {literals[0]}"
    kind = "uint" if literals[0].endswith("u") else "float"
    start = f"  const {kind} {name}[{len(literals)}] = {{"
    body = ", ".join(literals) + "};"
    return textwrap.fill(body, LINE_WIDTH, initial_indent=start, subsequent_indent=" " * len(start))


def is_current(name: str, literals: list[str], write: bool) -> bool:
    """Whether the shaders now define `name` as `literals`."""
    for path in sorted(SOURCES.glob("*.shader")):
        text = path.read_text()
        if found := re.search(rf"#define {name} .*|  const \w+ {name}\b[^;]*;", text):
            wanted = definition(name, literals)
            if found[0] != wanted:
                print(f"{path.name} should have {wanted}")
                if write:
                    path.write_text(text.replace(found[0], wanted))
            return write or found[0] == wanted
    print(f"no shader defines {name}")
    return False


if __name__ == "__main__":
    sys.exit(check_sources(__doc__, fits, reduction_constants(), float_literals, is_current))
