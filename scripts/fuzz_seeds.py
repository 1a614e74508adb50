"""Fills the fuzzers' corpora with the small files that the Python tests wrote, and sparse arrays."""

import argparse
import hashlib
from collections.abc import Iterator
from pathlib import Path

MAX_BYTES = 4096


def sparse_seeds() -> Iterator[bytes]:
    """One tensor of each layout, and what to do with it, as tests/fuzz/sparse.cpp reads them."""
    offsets, indices, values = [1, 3, 0, 2, 3], [1, 3, 0, 1, 1], [1, 3, 5, 6, 7]
    blocks = [3, 3, 2, 2, *range(12)]
    tensors = [
        [1, 0, 2, 2, 2, 2, 2, 3, 1, 0, 1, 0, 1, 0, *values],
        [2, 0, 2, 2, 2, *offsets, *indices, *values],
        [2, 0, 3, 1, 2, 2, 2, 1, *offsets[1:], 2, 1, *indices[1:], 2, 1, *values[1:]],
        [3, 0, 1, 3, 5, 1, 1, 1, 2, 4, 1, 2, 3, 0, 4, 5, 6, 0],
        [4, 1, 2, 2, 2, *offsets, *indices, *values],
        [5, 0, 2, 4, 4, *offsets, *indices, *blocks],
        [6, 1, 2, 4, 4, *offsets, *indices, *blocks],
        [7, 0, 0, *offsets, 2, 3, 2, *range(6)],
    ]
    for tensor in tensors:
        for layout in range(8):
            block = [2, 2, 2] if layout in (5, 6) else [0]
            yield bytes([*tensor, layout, *block, 1, 2, 2, 2, 1, 2, 3, 4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("written", type=Path, help="pytest's --basetemp")
    parser.add_argument("corpora", type=Path)
    args = parser.parse_args()

    seeds = {"sparse": list(sparse_seeds())}
    for kind in ("onnx", "pb", "npy"):
        files = [path for path in args.written.rglob(f"*.{kind}") if path.is_file()]
        seeds[kind] = [path.read_bytes() for path in files if path.stat().st_size <= MAX_BYTES]
    for kind, contents in seeds.items():
        (args.corpora / kind).mkdir(parents=True, exist_ok=True)
        for content in contents:
            (args.corpora / kind / hashlib.sha1(content).hexdigest()).write_bytes(content)


if __name__ == "__main__":
    main()
