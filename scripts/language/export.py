"""Fetches a chat model, Whisper and two voices from Hugging Face, in the formats that people use."""

# These packages are not among those that the tests install.
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import gguf
import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from optimum.exporters.onnx import main_export
from transformers import AutoModelForCausalLM

import onnx

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
WHISPER = "openai/whisper-tiny"
WHISPER_FILES = ("encoder_model.onnx", "decoder_model_merged.onnx")
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
PIPER = ("rhasspy/piper-voices", VOICE, f"{VOICE}.json")
KOKORO = ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx", "tokenizer.json")


def by_optimum(model: str, task: str, folder: Path) -> None:
    with mock.patch("torch.onnx.export", partial(torch.onnx.export, dynamo=False)):
        main_export(model, folder, task, do_validation=False)


def by_genai(folder: Path) -> None:
    options = ["-m", CHAT, "-p", "int4", "-e", "cpu", "-o", str(folder), "-c", f"{folder}/cache"]
    builder = [sys.executable, "-m", "onnxruntime_genai.models.builder"]
    subprocess.run([*builder, *options, "--extra_options", "hf_token=false"], check=True)


def copy_settings(source: str, folder: Path) -> Path:
    """The tokeniser and the like, from a folder beside this one, which it returns."""
    for file in (folder.parent / source).glob("*.json"):
        shutil.copy(file, folder)
    return folder.parent / source


def in_int8(source: str, files: tuple[str, ...], folder: Path) -> None:
    origin = copy_settings(source, folder)
    for file in files:
        quantize_dynamic(
            origin / file,
            folder / file,
            op_types_to_quantize=["MatMul", "Gather"],
            extra_options={"EnableSubgraph": True},
        )


def in_4_bits(source: str, folder: Path) -> None:
    model = onnx.load(copy_settings(source, folder) / "model.onnx")
    quantizer = MatMulNBitsQuantizer(model, block_size=32, is_symmetric=True, accuracy_level=4)
    quantizer.process()
    quantizer.model.save_model_to_file(str(folder / "model.onnx"))


def as_gguf(folder: Path) -> None:
    """For llama-bench, which needs no tokeniser."""
    model = AutoModelForCausalLM.from_pretrained(CHAT, dtype=torch.float32)
    config = model.config
    writer = gguf.GGUFWriter(folder / "float32.gguf", "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_theta)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weights = parameter.detach().numpy()
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp turns neighbouring pairs, where the model pairs a head's halves.
            halves = weights.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def as_published(repository: str, model: str, settings: str, folder: Path) -> None:
    shutil.copyfile(hf_hub_download(repository, model), folder / "model.onnx")
    shutil.copyfile(hf_hub_download(repository, settings), folder / "settings.json")


MODELS: dict[str, Callable[[Path], None]] = {
    "smollm2": partial(by_optimum, CHAT, "text-generation-with-past"),
    "smollm2_int8": partial(in_int8, "smollm2", ("model.onnx",)),
    "smollm2_q4": partial(in_4_bits, "smollm2"),
    "smollm2_genai": by_genai,
    "smollm2_gguf": as_gguf,
    "whisper": partial(by_optimum, WHISPER, "automatic-speech-recognition-with-past"),
    "whisper_int8": partial(in_int8, "whisper", WHISPER_FILES),
    "piper": partial(as_published, *PIPER),
    "kokoro": partial(as_published, *KOKORO),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    for name, write in MODELS.items():
        if (root / name).exists():
            continue
        # Under another name until it is whole.
        partial_folder = root / f"{name}.partial"
        partial_folder.mkdir(parents=True, exist_ok=True)
        write(partial_folder)
        partial_folder.rename(root / name)


if __name__ == "__main__":
    main()
