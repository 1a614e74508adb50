"""Measures Tercet beside its peers. With no arguments, runs every suite and publishes them."""

import argparse
import importlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch

from harness import page, results
from harness.places import RESULTS

SUITES = [
    "arm_models",
    "arm_language",
    "models",
    "streams",
    "language",
    "start_up",
    "provider",
    "operators",
    "products",
    "neon",
    "vulkan_models",
    "opencl_products",
    "gpu_bandwidth",
    "sparse",
]


def run_suite(name: str, pattern: str) -> list[results.Table]:
    tables = []
    for table in importlib.import_module(f"suites.{name}").tables(lambda k: fnmatch(k, pattern)):
        if table.rows:
            print(f"{table.title}: {table.mean:.2f}\n\n{page.as_markdown(table)}", flush=True)
            tables.append(table)
    return tables


def main() -> None:
    parser = argparse.ArgumentParser("benchmarks/run.sh", description=__doc__)
    parser.add_argument("suites", nargs="*", help=", ".join(SUITES))
    parser.add_argument(
        "--filter", default="*", help='a glob on "TITLE: ROW", such as "*64K*: Exp"'
    )
    parser.add_argument(
        "--publish", action="store_true", help="write the docs, from each suite's last whole run"
    )
    arguments = parser.parse_args()
    for name in set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {name}; there are {', '.join(SUITES)}")

    is_whole = arguments.filter == "*"
    for name in arguments.suites or ([] if arguments.publish else SUITES):
        # In a process of its own, so that no suite inherits another's threads or heap.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            tables = process.submit(run_suite, name, arguments.filter).result()
        if is_whole:
            results.save(tables, RESULTS / f"{name}.json")
    if arguments.publish or (is_whole and not arguments.suites):
        for name in SUITES:
            if not (RESULTS / f"{name}.json").exists():
                parser.error(f"the suite {name} has not been run")
        page.publish([table for name in SUITES for table in results.load(RESULTS / f"{name}.json")])


if __name__ == "__main__":
    main()
