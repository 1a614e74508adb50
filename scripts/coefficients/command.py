"""The command line that the CPU's and the GPU's scripts share."""

import argparse
from collections.abc import Callable

from minimax import Fit

Literals = list[str]


def check_sources(
    description: str | None,
    fits: Callable[[], dict[str, Fit]],
    constants: dict[str, Literals],
    float_literals: Callable[[list[float]], Literals],
    is_current: Callable[[str, Literals, bool], bool],
) -> int:
    """Calls is_current(name, literals, write) for each constant and fit. Gives the exit status."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--write", action="store_true", help="update the sources")
    write = parser.parse_args().write
    wanted = dict(constants)
    for name, fit in fits().items():
        print(f"{name}: {len(fit.coefficients)} terms, {fit.error:.2f} ULP before rounding errors")
        wanted[name] = float_literals(fit.coefficients)
    current = [is_current(name, literals, write) for name, literals in wanted.items()]
    return 0 if all(current) else 1
