"""Runs seven libraries, unchanged, on ONNX Runtime and on tercet.onnxruntime, and compares them."""

# These packages are not among those that the tests install.
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import multiprocessing
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download, snapshot_download
from numpy.typing import NDArray

Results = dict[str, Any]
"""Arrays of floats must be close, and all else equal."""

SENTENCE = "The quick brown fox jumps over the lazy dog."
PIPER = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
RATE = 16000


def magika(_: NDArray[np.float32]) -> Results:
    from magika import Magika

    root = Path(__file__).parents[2]
    files = [root / name for name in ("README.md", "CMakePresets.json", "api/session.cpp")]
    found = Magika().identify_paths(files)
    scores = np.array([each.score for each in found])
    return {"labels": [str(each.output.label) for each in found], "scores": scores}


def piper(_: NDArray[np.float32]) -> Results:
    """Without its noise, which each runtime draws in its own way."""
    from piper import PiperVoice, SynthesisConfig

    model, settings = (hf_hub_download("rhasspy/piper-voices", PIPER + e) for e in ("", ".json"))
    quiet = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    (chunk,) = PiperVoice.load(model, settings).synthesize(SENTENCE, quiet)
    return {"audio": chunk.audio_float_array}


def kokoro(_: NDArray[np.float32]) -> Results:
    """With a random style. That gives chaotic spikes, so only the median loudness is steady."""
    from kokoro_onnx import Kokoro

    model = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")
    style = np.random.default_rng(0).normal(0, 0.05, (1, 1, 256)).astype(np.float32)
    with tempfile.NamedTemporaryFile(suffix=".npz") as voices:
        np.savez(voices.name, any=style.repeat(510, 0))
        audio, _rate = Kokoro(model, voices.name).create(SENTENCE, "any", trim=False)
    frames = audio[: len(audio) // 600 * 600].reshape(-1, 600)
    return {"samples": len(audio), "loudness": np.median(frames.std(1))[None]}


def rapidocr(_: NDArray[np.float32]) -> Results:
    import cv2
    from rapidocr import RapidOCR

    page = np.full((200, 640, 3), 255, np.uint8)
    for line, text in enumerate(("Invoice 2048", "Total due: 37.50")):
        cv2.putText(page, text, (20, 70 + 80 * line), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (0, 0, 0), 3)
    read = RapidOCR(params={"Global.log_level": "error"})(page)
    return {"texts": read.txts, "boxes": read.boxes, "scores": np.array(read.scores)}


def fastembed(_: NDArray[np.float32]) -> Results:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name, file = "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"
    folder = snapshot_download(name, allow_patterns=[file, "*.json"])
    TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), 384, file)
    model = TextEmbedding(name, specific_model_path=folder)
    return {"embeddings": np.array(list(model.embed([SENTENCE, "Hello."])))}


def silero_vad(speech: NDArray[np.float32]) -> Results:
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    model, audio = load_silero_vad(onnx=True), torch.from_numpy(speech)
    chances = model.audio_forward(audio, RATE).numpy()
    return {"speech": get_speech_timestamps(audio, model), "chances": chances}


def faster_whisper(speech: NDArray[np.float32]) -> Results:
    from faster_whisper.vad import get_speech_timestamps, get_vad_model

    chances = get_vad_model()(speech[: len(speech) // 512 * 512].copy())
    return {"speech": get_speech_timestamps(speech), "chances": chances}


Library = Callable[[NDArray[np.float32]], Results]
LIBRARIES = [piper, magika, kokoro, rapidocr, fastembed, silero_vad, faster_whisper]
MOST_ERROR = 1e-3
MOST_LOUDNESS_ERROR = 0.12  # 1 dB, as in scripts/language/compare.py.


def run(library: Library, speech: NDArray[np.float32], device: str | None) -> Results:
    """On ONNX Runtime if there is no device."""
    if device is not None:
        import tercet.onnxruntime

        tercet.onnxruntime.install(device=device, strict=True)
    results = library(speech)
    assert (sys.modules["onnxruntime"].__name__ == "onnxruntime") == (device is None)
    return results


def report(title: str, got: Results, wanted: Results) -> bool:
    verdicts: dict[str, bool] = {}
    for name, value in wanted.items():
        if isinstance(value, np.ndarray) and value.shape == got[name].shape:
            error = np.linalg.norm(got[name] - value) / np.linalg.norm(value)
            bound = MOST_LOUDNESS_ERROR if name == "loudness" else MOST_ERROR
            verdicts[f"{name} within {error:.1e}"] = bool(error <= bound)
        else:
            verdicts[f"{name} {got[name]}"] = bool(value) and got[name] == value
    print("passed" if all(verdicts.values()) else "FAILED", title, "; ".join(verdicts), flush=True)
    return all(verdicts.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="*", default=["cpu"])
    devices = parser.parse_args().devices
    speech, passes = np.zeros(0, np.float32), []
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as processes:
        for library in LIBRARIES:
            wanted = processes.submit(run, library, speech, None).result()
            for device in devices:
                got = processes.submit(run, library, speech, device).result()
                passes.append(report(f"{library.__name__} on {device}:", got, wanted))
            if library is piper:  # The detectors of speech listen to it.
                audio = wanted["audio"]
                spoken = np.interp(np.arange(0, len(audio), 22050 / RATE), range(len(audio)), audio)
                speech = np.pad(spoken, RATE).astype(np.float32)
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
