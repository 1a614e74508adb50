"""A chat with a decoder that optimum or onnxruntime-genai's builder has exported."""

# These packages are not among those that the tests install.
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tercet
from numpy.typing import NDArray
from transformers import AutoTokenizer


class Decoder:
    """Keeps the keys and values of all the tokens that it has been fed."""

    def __init__(self, session: Any) -> None:
        self.session = session
        self.length = 0
        self.past = {
            each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32)
            for each in session.get_inputs()
            if each.name.startswith("past_key_values")
        }

    def feed(self, tokens: Sequence[int]) -> NDArray[Any]:
        """The logits of the token that follows."""
        positions = np.arange(self.length, self.length + len(tokens))
        self.length += len(tokens)
        feeds = {"input_ids": np.array([tokens]), "attention_mask": np.ones((1, self.length), int)}
        if any(each.name == "position_ids" for each in self.session.get_inputs()):
            feeds["position_ids"] = positions[None]
        logits, *present = self.session.run(None, feeds | self.past)
        # Fed back as they are, these grow in place.
        self.past = dict(zip(self.past, present, strict=True))
        return np.array(logits[0, -1])

    def reply(self, prompt: Sequence[int], end: int, limit: int) -> Iterator[int]:
        """The likeliest token, again and again."""
        for _ in range(limit):
            prompt = [int(self.feed(prompt).argmax())]
            if prompt == [end]:
                return
            yield prompt[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with model.onnx and its tokeniser")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--limit", type=int, default=200, help="the most tokens in a reply")
    arguments = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(arguments.folder)
    session = tercet.InferenceSession(arguments.folder / "model.onnx", arguments.device)
    messages = []
    for line in sys.stdin:
        messages.append({"role": "user", "content": line.strip()})
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True)
        reply = list(Decoder(session).reply(prompt, tokenizer.eos_token_id, arguments.limit))
        messages.append({"role": "assistant", "content": tokenizer.decode(reply)})
        print(messages[-1]["content"], flush=True)


if __name__ == "__main__":
    main()
