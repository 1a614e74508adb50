"""Times a large sparse matrix beside SciPy, on one thread, and measures the memory it takes."""

# mypy: disable-error-code="import-untyped"

import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.sparse
from tensor_bridge import Array, Layout, Tensor, call

SIDE = 1_000_000
ENTRIES = 10_000_000
LEAST_ROUNDS = 9
LEAST_MILLISECONDS = 2000


def random_matrix(random: np.random.Generator) -> scipy.sparse.csr_array:
    places = random.choice(SIDE * SIDE, ENTRIES, replace=False, shuffle=False)
    coordinates = [part.astype("i4") for part in np.divmod(places, SIDE)]
    return scipy.sparse.coo_array((random.random(ENTRIES, "f4"), coordinates), (SIDE, SIDE)).tocsr()


def as_tensor(matrix: scipy.sparse.csr_array) -> Tensor:
    arrays = [matrix.indptr, matrix.indices, matrix.data]
    return call("sparse_compressed", *arrays, Layout.CSR, SIDE, SIDE)


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[0])


def print_memory(matrix: scipy.sparse.csr_array, vector: Array) -> None:
    """Each result is let go before the next step, but what the matrix keeps for itself counts."""
    storage = matrix.indptr.nbytes + matrix.indices.nbytes + matrix.data.nbytes
    others = resident_bytes("VmRSS") - storage
    x = as_tensor(matrix)
    steps: dict[str, Callable[[], Tensor]] = {
        "To CSC": lambda: call("to_layout", x, Layout.CSC, 0),
        "To COO": lambda: call("to_layout", x, Layout.COO, 0),
        "sin": lambda: call("sin", x),
        "Sum of each row": lambda: call("sum", x, 1),
        "Times a vector": lambda: call("matmul", x, vector),
        "Sum of each column": lambda: call("sum", x, 0),
        "Argmax of each column": lambda: call("argmax", x, 0),
    }
    print(f"| Step, on {storage / 1e6:.0f} MB | Peak memory / storage |\n|---|--:|")
    for name, step in steps.items():
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        step()
        print(f"| {name} | {(resident_bytes('VmHWM') - others) / storage:.2f} |", flush=True)


def print_row(name: str, ours: Callable[[], Tensor], theirs: Callable[[], Array]) -> None:
    np.testing.assert_allclose(ours().numpy(), theirs(), rtol=1e-4)
    times: list[list[float]] = [[], []]
    while len(times[0]) < LEAST_ROUNDS or sum(times[0]) < LEAST_MILLISECONDS:
        for run, own in zip((ours, theirs), times, strict=True):
            start = time.perf_counter()
            run()
            own.append(1e3 * (time.perf_counter() - start))
    our_time, their_time = map(statistics.median, times)
    print(
        f"| {name} | {our_time:.1f} | {their_time:.1f} | {their_time / our_time:.2f} |", flush=True
    )


def print_times(matrix: scipy.sparse.csr_array, random: np.random.Generator) -> None:
    x = as_tensor(matrix)
    print("\n| ms | Tercet | SciPy | SciPy / Tercet |\n|---|--:|--:|--:|")

    def product(name: str, b: Array) -> None:
        print_row(name, lambda: call("matmul", x, b), lambda: matrix @ b)

    product("CSR x vector", random.random(SIDE, "f4"))
    for columns in (4, 16, 64):
        product(f"CSR x {columns} columns", random.random((SIDE, columns), "f4"))
    print_row("Sum of each row", lambda: call("sum", x, 1), lambda: matrix.sum(1))
    print_row("Sum of each column", lambda: call("sum", x, 0), lambda: matrix.sum(0))
    print_row(
        "CSR to CSC",
        lambda: call("values", call("to_layout", x, Layout.CSC, 0)),
        lambda: matrix.tocsc().data,
    )


def main() -> None:
    random = np.random.default_rng(0)
    matrix = random_matrix(random)
    print_memory(matrix, random.random(SIDE, "f4"))
    print_times(matrix, random)


if __name__ == "__main__":
    main()
