"""Runs the models of export.py on real input, on each device, on NEON and in ONNX Runtime."""

# These packages are not among those that the tests install.
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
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
from transcribe import PROMPT, RATE, transcribe
from transformers import AutoTokenizer, WhisperProcessor

Array = NDArray[Any]
Feeds = dict[str, Array]
Opener = Callable[[Path], Any]
Finding = tuple[str, float, float]
"""What was compared, how far apart it is, and how far it may be."""

CHATS = ("smollm2", "smollm2_int8", "smollm2_q4", "smollm2_genai")
WHISPERS = ("whisper", "whisper_int8")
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
    return sum(a != b for a, b in zip_longest(actual.lower().split(), expected.lower().split()))


def check_chat(root: Path, ours: Opener) -> Iterator[Finding]:
    """Roundings drift apart, so a quantised model is held to the peer's distance from float32."""
    tokenizer = AutoTokenizer.from_pretrained(root / "smollm2")
    prompt = tokenizer.apply_chat_template(QUESTION, add_generation_prompt=True)
    reply = list(Decoder(in_runtime(root / "smollm2/model.onnx")).reply(prompt, -1, 16))

    def logits(opener: Opener, name: str) -> Array:
        decoder = Decoder(opener(root / name / "model.onnx"))
        return np.array([decoder.feed(each) for each in (prompt, *([token] for token in reply))])

    exact = logits(in_runtime, "smollm2")
    for name in CHATS:
        allowed = max(1.25 * distance(logits(in_runtime, name), exact), FLOAT_ERROR)
        yield f"{name}, logits from float32's", distance(logits(ours, name), exact), allowed


def piper_feeds(root: Path, noise: float) -> Feeds:
    numbers = json.loads((root / "piper/settings.json").read_text())["phoneme_id_map"]
    ids = [number for each in "_".join(f"^{PHONEMES}$") for number in numbers[each]]
    feeds = {"input": np.array([ids]), "input_lengths": np.array([len(ids)])}
    return feeds | {"scales": np.array([noise, 1, noise / 2], np.float32)}


def piper_speech(root: Path, opener: Opener, noise: float) -> Array:
    return np.ravel(opener(root / "piper/model.onnx").run(None, piper_feeds(root, noise))[0])


def check_piper_and_whisper(root: Path, ours: Opener) -> Iterator[Finding]:
    """Whisper must understand what Piper says with its usual noise."""
    apart = distance(piper_speech(root, ours, 0), piper_speech(root, in_runtime, 0))
    yield "piper without noise, samples", apart, FLOAT_ERROR
    speech = resample_poly(piper_speech(root, ours, 0.667), RATE, 22_050)
    processor = WhisperProcessor.from_pretrained(root / "whisper")
    for name in WHISPERS:
        files = [root / name / f"{each}.onnx" for each in ("encoder_model", "decoder_model_merged")]
        actual, peer = (
            transcribe(speech, processor, *map(opener, files)) for opener in (ours, in_runtime)
        )
        label = f"{name}, wrong words in {actual!r} (peer: {peer!r})"
        yield label, wrong_words(actual, WORDS), max(1, wrong_words(peer, WORDS))
        # In int8 either side may mishear a word, and not the same one.
        if name == "whisper":
            yield f"{name}, words that are not the peer's", wrong_words(actual, peer), 0


def kokoro_feeds(root: Path) -> Feeds:
    numbers = json.loads((root / "kokoro/settings.json").read_text())["model"]["vocab"]
    return {
        "input_ids": np.array([[0, *(numbers[each] for each in PHONEMES), 0]]),
        "style": np.random.default_rng(0).normal(0, 0.05, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }


def compare_sounds(label: str, actual: Array, expected: Array) -> Iterator[Finding]:
    """Kokoro's samples follow the signs of rounding errors, so only what is heard can be compared.

    A random style gives spikes, which rule the mean square: ONNX Runtime's own moves by over 1 dB
    when the style changes by 1e-6. The median is steady.
    """
    for measure, level, decibels in (("median", np.median, 1), ("RMS", np.linalg.norm, 6)):
        ratio = level(np.abs(actual)) / level(np.abs(expected))
        yield f"{label}, {measure} loudness in dB", abs(20 * np.log10(ratio)), decibels
    spectra = (stft(np.ravel(x), nperseg=1024)[2] for x in (actual, expected))
    levels = [np.log10(np.abs(each) + 1e-5).ravel() for each in spectra]
    yield f"{label}, 1 less the spectrograms' correlation", 1 - np.corrcoef(*levels)[0, 1], 0.05


def check_kokoro(root: Path, ours: Opener) -> Iterator[Finding]:
    sessions = (opener(root / "kokoro/model.onnx") for opener in (ours, in_runtime))
    actual, expected = (session.run(None, kokoro_feeds(root))[0] for session in sessions)
    yield from compare_sounds("kokoro", actual, expected)


def first_requests(root: Path) -> Iterator[tuple[Path, Feeds]]:
    """One for each file, which is what an emulator has time for."""
    tokenizer = AutoTokenizer.from_pretrained(root / "smollm2")
    prompt = np.array([tokenizer.apply_chat_template(QUESTION, add_generation_prompt=True)])
    chat = {"input_ids": prompt, "attention_mask": np.ones_like(prompt)}
    chat["position_ids"] = np.arange(prompt.size)[None]
    processor = WhisperProcessor.from_pretrained(root / "whisper")
    speech = resample_poly(piper_speech(root, in_runtime, 0), RATE, 22_050)
    heard = {"input_features": processor(speech, sampling_rate=RATE).input_features}
    heard["input_features"] = np.asarray(heard["input_features"], np.float32)
    told = {
        "input_ids": np.array([processor.tokenizer.convert_tokens_to_ids(PROMPT)]),
        "encoder_hidden_states": in_runtime(root / "whisper/encoder_model.onnx").run(None, heard)[
            0
        ],
        "use_cache_branch": np.array([False]),
    }
    given = [(f"{name}/model.onnx", chat) for name in CHATS]
    for name in WHISPERS:
        given += [
            (f"{name}/encoder_model.onnx", heard),
            (f"{name}/decoder_model_merged.onnx", told),
        ]
    given += [("piper/model.onnx", piper_feeds(root, 0)), ("kokoro/model.onnx", kokoro_feeds(root))]
    for file, feeds in given:
        session = in_runtime(root / file)
        known = feeds | Decoder(session).past
        yield root / file, {each.name: known[each.name] for each in session.get_inputs()}


def on_neon(server: str, model: Path, feeds: Feeds) -> Array:
    """Its first output."""
    with tempfile.TemporaryDirectory(dir=model.parent) as name:
        folder = Path(name)
        (folder / "model.onnx").hardlink_to(model)
        for weights in model.parent.glob(f"{model.name}.data"):
            (folder / weights.name).hardlink_to(weights)
        (folder / "test_data_set_0").mkdir()
        for i, x in enumerate(feeds.values()):
            tercet.save_tensor(tercet.Tensor(x), folder / f"test_data_set_0/input_{i}.pb")
        subprocess.run([*shlex.split(server), "models", "fp32", folder], check=True)
        return np.array(tercet.load_tensor(folder / "test_data_set_0_on_neon/output_0.pb").numpy())


def check_beside_neon(model: Path, feeds: Feeds, neon: Array, opener: Opener) -> Iterator[Finding]:
    """A quantised model may be as far off as quantisation itself puts it."""
    label = f"{model.parent.name}/{model.name} from NEON"
    actual = opener(model).run(None, feeds)[0]
    if model.parent.name == "kokoro":
        yield from compare_sounds(label, actual, neon)
        return
    unquantised = in_runtime(model.parents[1] / model.parent.name.split("_")[0] / model.name)
    wanted = {each.name for each in unquantised.get_inputs()}
    more = {"position_ids": np.arange(neon.shape[1])[None]} | feeds
    exact = unquantised.run(None, {name: more[name] for name in wanted})[0]
    allowed = distance(in_runtime(model).run(None, feeds)[0], exact)
    yield label, distance(actual, neon), max(allowed, FLOAT_ERROR)


def report(device: str, findings: Iterator[Finding]) -> int:
    """Returns how many failed."""
    failures = 0
    for what, apart, allowed in findings:
        verdict = "passed" if apart <= allowed else "FAILED"
        failures += verdict != "passed"
        print(f"{verdict}  {device}, {what}: {apart:.2g} of {allowed:.2g}", flush=True)
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("devices", nargs="*", default=["cpu", "opencl", "vulkan"])
    parser.add_argument("--neon", required=True, help="the command that starts tercet_neon_server")
    arguments = parser.parse_args()
    openers: dict[str, Opener] = {
        device: partial(tercet.InferenceSession, device=device, strict=True)
        for device in arguments.devices
    }
    failures = 0
    for model, feeds in first_requests(arguments.folder):
        neon = on_neon(arguments.neon, model, feeds)
        for device, opener in (openers | {"ONNX Runtime": in_runtime}).items():
            failures += report(device, check_beside_neon(model, feeds, neon, opener))
    for device, opener in openers.items():
        for check in (check_chat, check_piper_and_whisper, check_kokoro):
            failures += report(device, check(arguments.folder, opener))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
