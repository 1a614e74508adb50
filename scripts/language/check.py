"""Runs the models of export.py on real input, on each device and in ONNX Runtime."""

# These packages are not among those that the tests install.
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tercet
from chat import Decoder
from numpy.typing import NDArray
from scipy.signal import resample_poly, stft
from transcribe import RATE, transcribe
from transformers import AutoTokenizer, WhisperProcessor

Array = NDArray[Any]
Opener = Callable[[Path], Any]
Finding = tuple[str, float, float]
"""What was compared, how far apart it is, and how far it may be."""

QUESTION = [{"role": "user", "content": "Why is the sky blue?"}]
WORDS = "The little boat sailed across the river."
PHONEMES = "ðə lˈɪɾəl bˈoʊt sˈeɪld əkɹˌɑːs ðə ɹˈɪvɚ."
FLOAT_ERROR = 1e-3


def in_runtime(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # On an x86 CPU without VNNI, its int8 products otherwise saturate at 16 bits.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options)


def distance(actual: Array, expected: Array) -> float:
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


def wrong_words(actual: str, expected: str) -> int:
    return sum(a != b for a, b in zip_longest(actual.split(), expected.split()))


def check_chat(root: Path, ours: Opener) -> Iterator[Finding]:
    """Roundings drift apart, so a quantised model is held to the peer's distance from float32."""
    tokenizer = AutoTokenizer.from_pretrained(root / "smollm2")
    prompt = tokenizer.apply_chat_template(QUESTION, add_generation_prompt=True)
    reply = list(Decoder(in_runtime(root / "smollm2/model.onnx")).reply(prompt, -1, 16))

    def logits(opener: Opener, name: str) -> Array:
        decoder = Decoder(opener(root / name / "model.onnx"))
        return np.array([decoder.feed(each) for each in (prompt, *([token] for token in reply))])

    exact = logits(in_runtime, "smollm2")
    for name in ("smollm2", "smollm2_int8", "smollm2_q4", "smollm2_genai"):
        allowed = max(1.25 * distance(logits(in_runtime, name), exact), FLOAT_ERROR)
        yield f"{name}, logits from float32's", distance(logits(ours, name), exact), allowed


def piper_speech(root: Path, opener: Opener, noise: float) -> Array:
    numbers = json.loads((root / "piper/settings.json").read_text())["phoneme_id_map"]
    ids = [number for each in "_".join(f"^{PHONEMES}$") for number in numbers[each]]
    feeds = {"input": np.array([ids]), "input_lengths": np.array([len(ids)])}
    scales = np.array([noise, 1, noise / 2], np.float32)
    return np.ravel(opener(root / "piper/model.onnx").run(None, feeds | {"scales": scales})[0])


def check_piper_and_whisper(root: Path, ours: Opener) -> Iterator[Finding]:
    """Whisper must understand what Piper says with its usual noise."""
    apart = distance(piper_speech(root, ours, 0), piper_speech(root, in_runtime, 0))
    yield "piper without noise, samples", apart, FLOAT_ERROR
    speech = resample_poly(piper_speech(root, ours, 0.667), RATE, 22_050)
    processor = WhisperProcessor.from_pretrained(root / "whisper")
    for name in ("whisper", "whisper_int8"):
        files = [root / name / f"{each}.onnx" for each in ("encoder_model", "decoder_model_merged")]
        actual, expected = (
            transcribe(speech, processor, *map(opener, files)) for opener in (ours, in_runtime)
        )
        yield (
            f"{name}, words that are not the peer's in {actual!r}",
            wrong_words(actual, expected),
            0,
        )
        yield f"{name}, words that were not said", wrong_words(actual, WORDS), 1


def check_kokoro(root: Path, ours: Opener) -> Iterator[Finding]:
    """Its samples follow the signs of rounding errors, so only what is heard can be compared."""
    numbers = json.loads((root / "kokoro/settings.json").read_text())["model"]["vocab"]
    feeds = {
        "input_ids": np.array([[0, *(numbers[each] for each in PHONEMES), 0]]),
        "style": np.random.default_rng(0).normal(0, 0.05, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }
    sessions = (opener(root / "kokoro/model.onnx") for opener in (ours, in_runtime))
    actual, expected = (np.ravel(session.run(None, feeds)[0]) for session in sessions)
    yield "kokoro, loudness in dB", abs(20 * np.log10(actual.std() / expected.std())), 1.5
    levels = [np.log10(np.abs(stft(x, nperseg=1024)[2]) + 1e-5).ravel() for x in (actual, expected)]
    yield "kokoro, 1 less the spectrograms' correlation", 1 - np.corrcoef(*levels)[0, 1], 0.05


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("devices", nargs="*", default=["cpu", "opencl", "vulkan"])
    arguments = parser.parse_args()
    failures = 0
    for device in arguments.devices:
        ours = partial(tercet.InferenceSession, device=device, strict=True)
        for check in (check_chat, check_piper_and_whisper, check_kokoro):
            for what, apart, allowed in check(arguments.folder, ours):
                verdict = "passed" if apart <= allowed else "FAILED"
                failures += verdict != "passed"
                print(f"{verdict}  {device}, {what}: {apart:.2g} of {allowed:.2g}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
