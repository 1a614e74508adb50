"""Where the benchmarks find the build, and leave their results."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
RESULTS = BUILD / "benchmarks/results"
