"""Writes real models, real inputs and ONNX Runtime's outputs, in the layout of ONNX's tests."""

# These packages are not among those that the tests install.
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import skimage.data
import timm
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnxruntime import quantization
from PIL import Image
from tokenizers import Padding, Tokenizer

import onnx

Feeds = dict[str, NDArray[np.generic]]

MINILM = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    ["A cat sits on the mat."],
    [
        "The graphics processor multiplies matrices while the phone stays cool.",
        "Wie spät ist es in Tokio?",
        "Short.",
    ],
]


def write_data_sets(folder: Path, data_sets: list[Feeds]) -> None:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # On an x86 CPU without VNNI, its int8 products otherwise saturate at 16 bits.
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    for number, feeds in enumerate(data_sets):
        data = folder / f"test_data_set_{number}"
        data.mkdir(exist_ok=True)
        inputs = [feeds[each.name] for each in session.get_inputs()]
        for stem, arrays in (("input", inputs), ("output", session.run(None, feeds))):
            for i, array in enumerate(arrays):
                onnx.save_tensor(onnx.numpy_helper.from_array(array), data / f"{stem}_{i}.pb")


def model_path(root: Path, name: str) -> Path:
    (root / name).mkdir(parents=True, exist_ok=True)
    return root / name / "model.onnx"


def tokenize(sentences: list[str]) -> Feeds:
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.padding = Padding()
    rows = tokenizer.compile().encode_batch(sentences)
    return {
        "input_ids": np.array([row.ids for row in rows], np.int64),
        "attention_mask": np.array([row.attention_mask for row in rows], np.int64),
        "token_type_ids": np.array([row.type_ids for row in rows], np.int64),
    }


def fetch_minilm(root: Path) -> None:
    for name, file in (("minilm", "model.onnx"), ("minilm_int8", "model_quantized.onnx")):
        shutil.copyfile(hf_hub_download(MINILM, f"onnx/{file}"), model_path(root, name))
        write_data_sets(root / name, [tokenize(batch) for batch in SENTENCES])


class Calibration:
    def __init__(self, batches: list[Feeds]) -> None:
        self.batches: Iterator[Feeds] = iter(batches)

    def get_next(self) -> Feeds | None:
        return next(self.batches, None)


def photographs(side: int) -> torch.Tensor:
    """Public-domain ones that scikit-image ships, prepared as for a network trained on ImageNet."""
    prepare = timm.data.create_transform(side, interpolation="bicubic", crop_pct=0.95)
    pictures = [skimage.data.chelsea(), skimage.data.coffee(), skimage.data.astronaut()]
    return torch.stack([prepare(Image.fromarray(each)) for each in pictures])


def export_network(root: Path, name: str, network: torch.nn.Module, images: torch.Tensor) -> None:
    """In float32, and quantised as NAME_qdq."""
    data_sets: list[Feeds] = [{"image": images[:1].numpy()}, {"image": images[1:].numpy()}]
    exported = model_path(root, name)
    batch = {0: torch.export.Dim("batch")}
    torch.onnx.export(
        network, (images,), exported, input_names=["image"], dynamic_shapes=[batch], verbose=False
    )
    write_data_sets(exported.parent, data_sets)

    quantized = model_path(root, f"{name}_qdq")
    quantization.quantize_static(exported, quantized, Calibration(data_sets), per_channel=True)
    write_data_sets(quantized.parent, data_sets)


def pretrained(name: str) -> torch.nn.Module:
    return timm.create_model(f"hf-hub:timm/{name}", pretrained=True).eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    fetch_minilm(root)
    export_network(root, "resnet18", pretrained("resnet18.a1_in1k"), photographs(224))


if __name__ == "__main__":
    main()
