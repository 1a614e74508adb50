"""Writes down the English speech in a WAV file, with a Whisper that optimum has exported."""

# These packages are not among those that the tests install.
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import tercet
from numpy.typing import NDArray
from scipy.io import wavfile
from scipy.signal import resample_poly
from transformers import WhisperProcessor

RATE = 16_000
WINDOW = 30 * RATE
MOST_TOKENS = 224
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]


def transcribe(samples: NDArray[Any], processor: Any, encoder: Any, decoder: Any) -> str:
    """Of up to a WINDOW of samples."""
    features = processor(samples, sampling_rate=RATE, return_tensors="np").input_features
    (heard,) = encoder.run(None, {"input_features": features})
    past = {
        each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32)
        for each in decoder.get_inputs()
        if each.name.startswith("past_key_values")
    }
    tokens: list[int] = []
    fed = processor.tokenizer.convert_tokens_to_ids(PROMPT)
    while len(tokens) < MOST_TOKENS and fed != [processor.tokenizer.eos_token_id]:
        feeds = {"input_ids": np.array([fed]), "use_cache_branch": np.array([bool(tokens)])}
        logits, *present = decoder.run(None, feeds | past | {"encoder_hidden_states": heard})
        # Only the first run gives the keys and values of what was heard.
        pairs = zip(past, present, strict=True)
        past |= {name: value for name, value in pairs if "decoder" in name or not tokens}
        fed = [int(logits[0, -1].argmax())]
        tokens += fed
    return str(processor.decode(tokens, skip_special_tokens=True)).strip()


def read_samples(path: Path) -> NDArray[Any]:
    """One channel at Whisper's rate, with its loudest at 1."""
    rate, samples = wavfile.read(path)
    mono = samples.reshape(len(samples), -1).mean(1)
    mono -= mono.mean()
    return np.asarray(resample_poly(mono / (np.abs(mono).max() or 1), RATE, rate), np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with the encoder and the merged decoder")
    parser.add_argument("wav", type=Path)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    processor = WhisperProcessor.from_pretrained(arguments.folder)
    encoder, decoder = (
        tercet.InferenceSession(arguments.folder / f"{name}.onnx", arguments.device)
        for name in ("encoder_model", "decoder_model_merged")
    )
    samples = read_samples(arguments.wav)
    for start in range(0, len(samples), WINDOW):
        print(transcribe(samples[start : start + WINDOW], processor, encoder, decoder))


if __name__ == "__main__":
    main()
