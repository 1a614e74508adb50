"""From ONNX Runtime's list of providers to the options of Tercet's session."""

import secrets
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from tercet.onnxruntime._options import PROVIDER_PREFIX, STRICT_KEY, SessionOptions

TERCET, CPU = "TercetExecutionProvider", "CPUExecutionProvider"
Providers = Sequence[str | tuple[str, Mapping[Any, Any]]] | None
ProviderOptions = Sequence[Mapping[Any, Any]] | None

process_options: dict[str, object] = {}
"""From install() and set_seed()."""


def get_available_providers() -> list[str]:
    """The first finds a GPU, and the second is Tercet's CPU back end."""
    return [TERCET, CPU]


def set_seed(seed: int) -> None:
    """For the random operators of later sessions, which otherwise each draw their own."""
    process_options["seed"] = seed % 2**64


def choose_providers(providers: Providers, options: ProviderOptions) -> dict[str, dict[str, str]]:
    """Those that Tercet has, in order and with their options. The CPU is always among them."""
    listed = list(providers or get_available_providers())
    if options and (len(options) != len(listed) or not all(isinstance(p, str) for p in listed)):
        raise ValueError("with provider_options, providers must be as many names")
    chosen: dict[str, dict[str, str]] = {}
    for place, provider in enumerate(listed):
        given = options[place] if options else {}
        name, own = (provider, given) if isinstance(provider, str) else provider
        if name in get_available_providers():
            chosen.setdefault(name, {str(key): str(value) for key, value in own.items()})
        else:
            warnings.warn(
                f"provider {name!r} is not available; {TERCET} and {CPU} are", stacklevel=4
            )
    return chosen | {CPU: chosen.get(CPU, {})}


def options_as_text(
    providers: dict[str, dict[str, str]], session: SessionOptions
) -> dict[str, str]:
    """For tercet::parse_session_options. Each source overrides those before it."""
    is_first = next(iter(providers)) == TERCET
    options = {
        "device": "auto" if is_first else "cpu",
        "threads": session.intra_op_num_threads,
        "strict": session._entries.get(STRICT_KEY, "0"),
        "seed": secrets.randbits(64),
        **process_options,
        **{
            key.removeprefix(PROVIDER_PREFIX): value
            for key, value in session._entries.items()
            if is_first and key.startswith(PROVIDER_PREFIX)
        },
        **(providers[TERCET] if is_first else {}),
    }
    return {name: str(value) for name, value in options.items()}
