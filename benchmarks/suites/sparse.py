"""A large sparse matrix beside SciPy, on one thread."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
import tercet
from harness.results import OURS, Table, Wanted, row_of
from harness.turns import take_turns

SIDE = 1_000_000
ENTRIES = 10_000_000
TITLE = "CSR, 1M x 1M with 10M values"


def random_matrix(random: np.random.Generator) -> Any:
    places = random.choice(SIDE * SIDE, ENTRIES, replace=False, shuffle=False)
    coordinates = [part.astype("i4") for part in np.divmod(places, SIDE)]
    return scipy.sparse.coo_array((random.random(ENTRIES, "f4"), coordinates), (SIDE, SIDE)).tocsr()


def tables(wanted: Wanted) -> Iterator[Table]:
    random = np.random.default_rng(0)
    matrix = random_matrix(random)
    cpu = tercet.Device("cpu", threads=1)
    x = tercet.from_scipy(matrix).to(cpu)

    steps: dict[str, tuple[Callable[[], tercet.Tensor], Callable[[], Any]]] = {}
    for columns in (1, 4, 16, 64):
        b = random.random((SIDE, columns), "f4").squeeze()
        label = "Times a vector" if columns == 1 else f"Times {columns} columns"
        steps[label] = partial(tercet.matmul, x, tercet.Tensor(b).to(cpu)), partial(matrix.dot, b)
    steps["Sum of each row"] = partial(tercet.sum, x, 1), partial(matrix.sum, 1)
    steps["To CSC"] = (
        lambda: x.to_layout(tercet.Layout.SparseCsc).values(),
        lambda: matrix.tocsc().data,
    )
    steps["Sum of each column"] = partial(tercet.sum, x, 0), partial(matrix.sum, 0)

    rows = []
    for label, (ours, theirs) in steps.items():
        if wanted(f"{TITLE}: {label}"):
            np.testing.assert_allclose(ours().numpy(), theirs(), rtol=1e-4)
            rows.append(row_of(label, take_turns({OURS: ours, "SciPy": theirs}, rounds=5), 1e3))
    yield Table(TITLE, "ms", rows, versions=[f"SciPy {scipy.__version__}"])
