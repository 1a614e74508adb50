"""From a model's file to its first result, and the memory that takes, each in a new process."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness.memory import peak_bytes, reset_peak
from harness.results import OURS, Row, Table, Wanted, row_of
from harness.sessions import RUNTIME, RUNTIME_VERSION, Feeds, load_feeds, model_folders, runner

ROUNDS = 7
LATER_RUNS = 3


def start(library: str, model: Path, feeds: Feeds) -> tuple[float, int]:
    """Both libraries are imported by now, and neither has run. The file is in the system's cache."""
    before, began = reset_peak(), time.perf_counter()
    run = runner(library, model, feeds, threads=1)
    run()
    seconds = time.perf_counter() - began
    for _ in range(LATER_RUNS):
        run()
    return seconds, peak_bytes() - before


def tables(wanted: Wanted) -> Iterator[Table]:
    times: list[Row] = []
    peaks: list[Row] = []
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as processes:
        for folder in model_folders():
            if not wanted(f"Start-up: {folder.name}"):
                continue
            arguments = folder / "model.onnx", load_feeds(folder)
            trials: dict[str, list[tuple[float, int]]] = {OURS: [], RUNTIME: []}
            for _ in range(ROUNDS):
                for library, own in trials.items():
                    own.append(processes.submit(start, library, *arguments).result())
            for rows, part, scale in ((times, 0, 1e3), (peaks, 1, 2**-20)):
                costs = {library: [trial[part] for trial in own] for library, own in trials.items()}
                rows.append(row_of(folder.name, costs, scale))
    yield Table("Load to first result", "ms", times, target=2, versions=[RUNTIME_VERSION])
    yield Table("Peak memory", "MiB", peaks, least=1)
