"""Chat, transcription and speech beside ONNX Runtime, called as applications call them."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from harness import llama
from harness.memory import peak_bytes, reset_peak
from harness.places import BUILD
from harness.results import OURS, Row, Table, Wanted, row_of
from harness.sessions import (
    RUNTIME,
    RUNTIME_VERSION,
    THREAD_COUNTS,
    Array,
    on_threads,
    open_session,
    uniform,
)
from harness.turns import wait_until_idle

MODELS = BUILD / "language"
CHATS = ("smollm2", "smollm2_int8", "smollm2_q4", "smollm2_genai")
SHORT, PROMPT, LONG = 32, 128, 2000
TOKENS = 24
ROUNDS = 3

Job = Callable[[int], dict[str, float]]
"""From a round's number to the seconds of each of its parts."""


def empty_past(session: Any) -> dict[str, Array]:
    return {
        each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32)
        for each in session.get_inputs()
        if each.name.startswith("past_key_values")
    }


def next_feeds(session: Any, before: int, count: int) -> dict[str, Array]:
    """All but the past, for `count` tokens that follow `before` others."""
    positions = np.arange(before, before + count)[None]
    feeds = {"input_ids": positions + 1000, "attention_mask": np.ones((1, before + count), int)}
    has_positions = any(each.name == "position_ids" for each in session.get_inputs())
    return feeds | {"position_ids": positions} if has_positions else feeds


def converse(session: Any, counts: list[int]) -> list[float]:
    """The seconds for each so many further tokens."""
    past, length, times = empty_past(session), 0, []
    for count in counts:
        feeds = next_feeds(session, length, count)
        length += count
        began = time.perf_counter()
        past = dict(zip(past, session.run(None, feeds | past)[1:], strict=True))
        times.append(time.perf_counter() - began)
    return times


def chat(name: str, library: str, threads: int) -> Job:
    session = open_session(library, MODELS / name / "model.onnx", threads)

    def job(number: int) -> dict[str, float]:
        times = converse(session, [SHORT, *[1] * TOKENS])
        parts = {f"a token after {SHORT}": float(np.mean(times[1:]))}
        parts[f"a prompt of {PROMPT}"] = converse(session, [PROMPT + number])[0]
        return parts

    return job


def token_seconds(session: Any, before: int, rounds: int) -> list[float]:
    """The mean of a token in each round. They all follow one prompt."""
    converse(session, [SHORT, 1, 1])
    times = converse(session, [*[before // 4] * 4, *[1] * (TOKENS * rounds)])[4:]
    return list(np.reshape(times, (rounds, TOKENS)).mean(1))


def transcription(name: str, library: str, threads: int) -> Job:
    encoder, decoder = (
        open_session(library, MODELS / name / f"{each}.onnx", threads)
        for each in ("encoder_model", "decoder_model_merged")
    )

    def job(number: int) -> dict[str, float]:
        features, past = uniform((1, 80, 3000), seed=number), empty_past(decoder)
        began = time.perf_counter()
        feeds = {"encoder_hidden_states": encoder.run(None, {"input_features": features})[0]}
        for step in range(TOKENS):
            feeds["input_ids"] = np.full((1, 1 if step else 4), 1000 + step)
            feeds["use_cache_branch"] = np.array([step > 0])
            present = zip(past, decoder.run(None, feeds | past)[1:], strict=True)
            past |= {key: value for key, value in present if "decoder" in key or step == 0}
        return {f"30 s to {TOKENS} tokens": time.perf_counter() - began}

    return job


def voice(name: str, library: str, threads: int) -> Job:
    """Piper has no noise here, so that both sides say as much."""
    session = open_session(library, MODELS / name / "model.onnx", threads)

    def job(number: int) -> dict[str, float]:
        ids = np.random.default_rng(number).integers(43, 60, (1, 20 + number))
        style = uniform((1, 256), -0.1, 0.1)
        feeds = {
            "input_ids": np.pad(ids, [(0, 0), (1, 1)]),
            "style": style,
            "speed": np.ones(1, "f"),
        }
        if name == "piper":
            spaced = np.kron(np.tile(ids - 29, 2), [1, 0])
            feeds = {"input": spaced, "input_lengths": np.array([spaced.size])}
            feeds["scales"] = np.array([0, 1, 0], "f")
        began = time.perf_counter()
        session.run(None, feeds)
        return {"a new sentence": time.perf_counter() - began}

    return job


JOBS = dict.fromkeys(CHATS, chat) | dict.fromkeys(["whisper", "whisper_int8"], transcription)
JOBS |= dict.fromkeys(["piper", "kokoro"], voice)


def measure(name: str, threads: int) -> Iterator[Row]:
    """The first round compiles and packs, and is not counted."""
    jobs = {library: JOBS[name](name, library, threads) for library in (OURS, RUNTIME)}
    rounds: dict[str, list[dict[str, float]]] = {library: [] for library in jobs}
    for number in reversed(range(1 + (ROUNDS if name == "kokoro" else 2 * ROUNDS))):
        for library, job in jobs.items():
            wait_until_idle()
            rounds[library].append(job(number))
    for part in rounds[OURS][0]:
        costs = {library: [each[part] for each in own[1:]] for library, own in rounds.items()}
        yield row_of(f"{name}, {part}", costs, 1e3)
    if name in CHATS:
        model = MODELS / name / "model.onnx"
        costs = {
            each: token_seconds(open_session(each, model, threads), LONG, ROUNDS) for each in jobs
        }
        yield row_of(f"{name}, a token after {LONG:,}", costs, 1e3)


def measure_beside_llama(before: int, threads: int) -> Row:
    session = open_session(OURS, MODELS / "smollm2_genai/model.onnx", threads)
    costs: dict[str, list[float]] = {OURS: [], llama.NAME: []}
    for _ in range(2):
        costs[OURS].append(float(np.mean(token_seconds(session, before, ROUNDS))))
        wait_until_idle()
        costs[llama.NAME].append(llama.token_seconds(before, TOKENS, threads))
    return row_of(f"a token after {before:,}, {on_threads(threads)}", costs, 1e3)


def growth(name: str, library: str) -> float:
    before = reset_peak()
    JOBS[name](name, library, 1)(0)
    return (peak_bytes() - before) / 2**20


def measure_memory(name: str) -> Row:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as new:
        ours, theirs = new.map(partial(growth, name), (OURS, RUNTIME))
    return Row(name, ours, RUNTIME, theirs)


def tables(wanted: Wanted) -> Iterator[Table]:
    versions = [RUNTIME_VERSION]
    others = [name for name in JOBS if name not in CHATS]
    for threads in THREAD_COUNTS:
        for kind, names, target, least in (
            ("Chat", CHATS, 1.25, 1),
            ("Speech", others, None, 1.25),
        ):
            title = f"{kind}, {on_threads(threads)}"
            rows = [row for n in names if wanted(f"{title}: {n}") for row in measure(n, threads)]
            yield Table(title, "ms", rows, target=target, least=least, versions=versions)
    title = "Chat in 4 bits, beside llama.cpp"
    if wanted(title):
        rows = [
            measure_beside_llama(n, threads) for threads in THREAD_COUNTS for n in (SHORT, LONG)
        ]
        yield Table(title, "ms", rows, least=1, versions=[llama.version()])
    title = "Peak memory of chat and speech"
    rows = [measure_memory(name) for name in JOBS if wanted(f"{title}: {name}")]
    yield Table(title, "MiB", rows, least=1, versions=versions)
