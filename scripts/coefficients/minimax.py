"""Minimax fits with float32 coefficients, and constants split into float32 parts.

Needs numpy, scipy and mpmath. Functions take and return mpmath numbers, so they may cancel freely.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import mpmath
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

mpmath.mp.prec = 320

Real = Any  # An mpmath number or a float; mpmath has no type annotations.
Function = Callable[[Real], Real]
Array = NDArray[np.float64]

GRID_POINTS = 600


@dataclass(frozen=True)
class Fit:
    coefficients: list[float]
    error: float  # The largest weighted error in exact arithmetic, before any rounding of steps.


def to_float32(value: Real) -> float:
    return float(np.float32(float(value)))


def ulp(value: Real) -> Real:
    """The spacing of normal float32 numbers at `value`."""
    return mpmath.ldexp(1, mpmath.frexp(value)[1] - 24)


def fit_basis(
    target: Function,
    basis: Sequence[Function],
    interval: tuple[Real, Real],
    weight: Function,
) -> Fit:
    """Minimises the largest |weight(x) * (target(x) - sum of c[i] * basis[i](x))|.

    Coefficients are rounded to float32 first to last, and the rest are fitted again after each, so
    that they make up for its rounding. Neither end of the interval is evaluated.
    """
    grid = _chebyshev_nodes(*interval)
    weights = [weight(x) for x in grid]
    matrix = np.array(
        [[float(w * term(x)) for term in basis] for x, w in zip(grid, weights, strict=True)]
    )
    residual = np.array([float(w * target(x)) for x, w in zip(grid, weights, strict=True)])
    coefficients: list[float] = []
    for i in range(len(basis)):
        coefficients.append(to_float32(_solve_minimax(matrix[:, i:], residual)[0]))
        residual = residual - coefficients[-1] * matrix[:, i]
    return Fit(coefficients, float(np.abs(residual).max()))


def fit_polynomial(
    target: Function,
    terms: int,
    interval: tuple[Real, Real],
    weight: Function,
    variable: Function = lambda x: x,
) -> Fit:
    """fit_basis over 1, v, v^2, ... with v = variable(x). The constant term comes first."""

    def power(exponent: int) -> Function:
        return lambda x: variable(x) ** exponent

    return fit_basis(target, [power(i) for i in range(terms)], interval, weight)


def fit_odd(function: Function, terms: int, limit: Real) -> Fit:
    """P, for function(x) = x + x^3 P(x^2) on [-limit, limit]. The error is in ULP."""
    return fit_polynomial(
        lambda x: (function(x) - x) / x**3,
        terms,
        (0, limit),
        lambda x: x**3 / ulp(function(x)),
        lambda x: x * x,
    )


def split(value: Real, parts: int, bits: int = 24) -> list[float]:
    """Floats that sum to `value`. All but the last have at most `bits` significant bits."""
    result: list[float] = []
    for _ in range(parts - 1):
        step = ulp(value) * 2 ** (24 - bits)
        result.append(float(mpmath.nint(value / step) * step))
        value = value - result[-1]
    return [*result, to_float32(value)]


def fraction_words(value: Real, count: int, bits: int = 32) -> list[int]:
    """The first `count` words after the binary point of `value`."""
    return [int(mpmath.floor(mpmath.ldexp(value, bits * (i + 1)))) % 2**bits for i in range(count)]


def _chebyshev_nodes(low: Real, high: Real) -> list[Real]:
    cosines = (mpmath.cos(mpmath.pi * (i + 0.5) / GRID_POINTS) for i in range(GRID_POINTS))
    return [(high + low) / 2 - (high - low) / 2 * cosine for cosine in cosines]


def _solve_minimax(matrix: Array, values: Array) -> Array:
    """The c that minimises max |matrix c - values|, by linear programming.

    The solver's tolerance is near 1e-7, so it only corrects the least-squares solution, in an
    orthonormal basis and at unit scale.
    """
    q, r = np.linalg.qr(matrix)
    least_squares = q.T @ values
    residual = values - q @ least_squares
    scale = np.abs(residual).max()
    ones = np.ones((len(values), 1))
    solution = linprog(
        c=[0] * q.shape[1] + [1],
        A_ub=np.block([[q, -ones], [-q, -ones]]),
        b_ub=np.concatenate([residual, -residual]) / scale,
        bounds=(None, None),
    )
    if not solution.success:
        raise ArithmeticError(f"the minimax fit failed: {solution.message}")
    return np.asarray(np.linalg.solve(r, least_squares + scale * solution.x[:-1]), np.float64)
