"""llama.cpp, if benchmarks/run.sh could install it, on the chat model in Q4_0."""

import json
import subprocess

from harness.places import BUILD

NAME = "llama.cpp"
PROGRAMS = BUILD / "llama/bin"
MODEL = BUILD / "language/smollm2_gguf/q4_0.gguf"


def run(program: str, *arguments: object) -> str:
    command = [PROGRAMS / program, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def versions() -> list[str]:
    """Empty if it is not installed."""
    records = (PROGRAMS.parent / "conda-meta").glob("llama.cpp-*.json")
    return [f"{NAME} {json.loads(each.read_text())['version']}" for each in records]


def token_seconds(before: int, tokens: int, threads: int) -> float:
    """The mean of so many tokens after `before` others, with flash attention or without it."""
    if not MODEL.exists():
        run("llama-quantize", MODEL.with_stem("float32"), MODEL, "Q4_0")
    work = ["-p", 0, "-d", before, "-n", tokens, "-t", threads, "-fa", "0,1", "-r", 3]
    results = json.loads(run("llama-bench", "-m", MODEL, "-ngl", 0, "-o", "json", *work))
    return min(float(each["avg_ns"]) for each in results) / tokens / 1e9
