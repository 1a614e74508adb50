"""Runs clang-tidy on each unit of a build, unless it passed with the same command and files."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Older versions also search the system's headers, which more than doubles their time.
TIDY = "clang-tidy-22"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def fingerprint(build: Path, source: Path, command: str) -> str | None:
    """Of all that the verdict depends on, or None if the build has no current record of that."""
    words = shlex.split(command)
    record = output_of("ninja", "-C", build, "-t", "deps", words[words.index("-o") + 1])
    if "(VALID)" not in record:
        return None
    digest = hashlib.sha256(command.encode())
    digest.update(output_of(TIDY, "--version").encode())
    digest.update(output_of(TIDY, "-p", build, "--dump-config", source).encode())
    for line in record.splitlines():
        if line.startswith(" "):
            digest.update((build / line.strip()).read_bytes())
    return digest.hexdigest()


def passes(build: Path, cache: Path, source: Path, command: str) -> bool:
    key = fingerprint(build, source, command)
    if key and (cache / key).exists():
        return True
    result = subprocess.run(
        [TIDY, "-p", str(build), "--quiet", str(source)],
        check=False,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    elif key:
        (cache / key).touch()
    return result.returncode == 0


def sources_in(unit: Path) -> set[Path]:
    """A unit of a unity build is a list of includes."""
    return {unit, *map(Path, re.findall(r'^#include "(/.*\.cpp)"', unit.read_text(), re.MULTILINE))}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="an up-to-date Ninja build folder")
    parser.add_argument("cache", type=Path, help="where passes are remembered")
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()

    args.cache.mkdir(parents=True, exist_ok=True)
    entries = json.loads((args.build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}

    wanted = {source.resolve() for source in args.sources}
    units = [unit for unit in commands if sources_in(unit) & wanted]
    unbuilt = wanted.difference(*map(sources_in, units))
    for source in sorted(unbuilt):
        print(f"{source} is no part of the build")

    def check(unit: Path) -> bool:
        return passes(args.build, args.cache, unit, commands[unit])

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(check, units)).count(False)
    print(f"{failures} of {len(units)} units failed")
    return 1 if failures or unbuilt else 0


if __name__ == "__main__":
    sys.exit(main())
