"""Debian's llama.cpp, which scripts/setup.sh unpacks, on the chat model in Q4_0."""

import gzip
import json
import platform
import subprocess

from harness.places import BUILD

NAME = "llama.cpp"
ROOT = BUILD / "llama.cpp/usr"
LIBRARIES = ROOT / f"lib/{platform.machine()}-linux-gnu"
MODEL = BUILD / "language/smollm2_gguf/q4_0.gguf"


def run(program: str, *arguments: object) -> str:
    """It needs its own C library, and finds its best kernels in the current folder."""
    (loader,) = LIBRARIES.glob("ld-linux-*.so.?")
    search = f"{LIBRARIES}:{LIBRARIES / 'llama'}"
    words = map(str, [loader, "--library-path", search, ROOT / "bin" / program, *arguments])
    return subprocess.run(
        list(words), cwd=LIBRARIES / "ggml/backends0", check=True, capture_output=True, text=True
    ).stdout


def version() -> str:
    with gzip.open(ROOT / "share/doc/llama.cpp-tools/changelog.Debian.gz", "rt") as changes:
        return f"{NAME} {changes.readline().split()[1].strip('()')}"


def token_seconds(before: int, tokens: int, threads: int) -> float:
    """The mean of so many tokens after `before` others, with flash attention or without it."""
    if not MODEL.exists():
        run("llama-quantize", MODEL.with_stem("float32"), MODEL, "Q4_0")
    work = ["-p", 0, "-d", before, "-n", tokens, "-t", threads, "-fa", "0,1", "-r", 3]
    results = json.loads(run("llama-bench", "-m", MODEL, "-o", "json", *work))
    return min(float(each["avg_ns"]) for each in results) / tokens / 1e9
