"""A chat model and Whisper's encoder on one modelled Arm core, beside ONNX Runtime's wheel."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from harness import cycles
from harness.emulator import CORTEX_A76, PROGRAMS, record
from harness.peer_formats import PYTHON
from harness.places import ROOT
from harness.results import OURS, Row, Table, Wanted
from harness.sessions import RUNTIME, Array, Feeds, open_session, uniform

from suites.arm_models import LISTINGS, MOST_ERROR
from suites.language import MODELS, PROMPT, SHORT, empty_past, next_feeds

TITLE = f"Chat and speech on Arm, modelled {CORTEX_A76.name}"
CHAT = MODELS / "smollm2_genai/model.onnx"
ENCODER = MODELS / "whisper/encoder_model.onnx"


def prompt_feeds(tokens: int) -> Feeds:
    session = open_session(RUNTIME, CHAT, 1)
    return next_feeds(session, 0, tokens) | empty_past(session)


def token_feeds() -> Feeds:
    session = open_session(RUNTIME, CHAT, 1)
    past = zip(empty_past(session), session.run(None, prompt_feeds(SHORT))[1:], strict=True)
    return next_feeds(session, SHORT, 1) | dict(past)


def encoder_feeds() -> Feeds:
    return {"input_features": uniform((1, 80, 3000))}


WORK: dict[str, tuple[Path, Callable[[], Feeds], str]] = {
    f"smollm2_genai, a token after {SHORT}": (CHAT, token_feeds, "int8"),
    f"smollm2_genai, a prompt of {PROMPT}": (CHAT, partial(prompt_feeds, PROMPT), "int8"),
    "whisper, the encoder": (ENCODER, encoder_feeds, "float32"),
}


def model_run(label: str, feeds: Feeds, runtime: str) -> tuple[float, Array]:
    """The millions of cycles, and the first output."""
    model, _, precision = WORK[label]
    peer = [PYTHON, ROOT / "benchmarks/neon/peer.py", runtime]
    program = [PROGRAMS / "tercet_neon_model"] if runtime == OURS else peer
    with tempfile.TemporaryDirectory() as name:
        for i, x in enumerate(feeds.values()):
            np.save(Path(name) / f"input_{i}.npy", x)
        (profile,), _ = record([*program, model, precision, name, 0], CORTEX_A76)
        output = np.load(Path(name) / "output_0.npy")
    listing = LISTINGS / f"{label}, {runtime}.txt"
    return cycles.listed_cycles(profile, CORTEX_A76, listing) / 1e6, output


def compare(label: str) -> Row:
    _, make_feeds, precision = WORK[label]
    with ThreadPoolExecutor() as pool:
        runs = pool.map(partial(model_run, label, make_feeds()), (OURS, RUNTIME))
    (ours, actual), (theirs, expected) = runs
    distance = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
    np.testing.assert_array_less(distance, MOST_ERROR[precision])
    return Row(label, ours, RUNTIME, theirs, remark=f"{distance:.1e} apart")


def tables(wanted: Wanted) -> Iterator[Table]:
    rows = [compare(label) for label in WORK if wanted(f"{TITLE}: {label}")]
    yield Table(TITLE, "M cycles", rows, least=1.2)
