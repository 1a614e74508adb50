"""ONNX Runtime's InferenceSession."""

import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakSet

import tercet
from tercet import _core
from tercet.inference import NodeArg, _node_arg, _run_on_arrays
from tercet.onnxruntime._binding import IOBinding, OrtValue
from tercet.onnxruntime._options import RunOptions, SessionOptions, refuse
from tercet.onnxruntime._providers import (
    ProviderOptions,
    Providers,
    choose_providers,
    options_as_text,
)
from tercet.onnxruntime.capi import onnxruntime_pybind11_state as errors

_ERRORS: dict[type[tercet.Error], type[Exception]] = {
    tercet.InvalidArgumentError: errors.InvalidArgument,
    tercet.InvalidTypeError: errors.InvalidArgument,
    tercet.InvalidFileError: errors.InvalidProtobuf,
    tercet.UnsupportedError: errors.NotImplemented,
    tercet.DeviceNotFoundError: errors.EPFail,
    tercet.DeviceFailureError: errors.EPFail,
    tercet.ResultsDifferError: errors.EPFail,
    tercet.OutOfMemoryError: errors.RuntimeException,
}
_TERMINATED = "Exiting due to terminate flag being set to true."
_profiled: "WeakSet[InferenceSession]" = WeakSet()  # They share the process's one trace.


def _as_runtime_error(error: tercet.Error) -> Exception:
    return _ERRORS.get(type(error), errors.Fail)(str(error))


def _expect_shape(wanted: NodeArg, shape: Sequence[int]) -> None:
    if any(isinstance(a, int) and a != b for a, b in zip(wanted.shape, shape, strict=False)):
        raise errors.InvalidArgument(f"input {wanted.name!r} has shape {shape}, not {wanted.shape}")


@dataclass(frozen=True)
class ModelMetadata:
    """What a model says about itself."""

    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


class InferenceSession:
    """A model, from its path or its bytes, on the first of `providers` that Tercet has."""

    def __init__(
        self,
        path_or_bytes: str | bytes | os.PathLike[str],
        sess_options: SessionOptions | None = None,
        providers: Providers = None,
        provider_options: ProviderOptions = None,
        **keywords: object,
    ) -> None:
        if keywords.get("read_config_from_model"):
            refuse("read_config_from_model")
        self._sess_options = sess_options or SessionOptions()
        if self._sess_options.optimized_model_filepath:
            refuse("optimized_model_filepath, since what it compiles is no ONNX model")
        # Libraries read this name, `_sess_options` and `_providers`.
        self._model_path = None if isinstance(path_or_bytes, bytes) else os.fspath(path_or_bytes)
        if self._model_path is not None and not os.path.exists(self._model_path):
            raise errors.NoSuchFile(f"{self._model_path} does not exist")
        try:
            self._graph = tercet.load_onnx(path_or_bytes)
        except tercet.Error as error:
            raise _as_runtime_error(error) from None
        self._required = {each.name for each in self._graph.inputs if not each.is_optional}
        self._warned: set[bytes] = set()
        self._overridden = self.get_inputs() if self._sess_options._extents else []
        if self._sess_options.enable_profiling:
            if not _profiled:
                tercet.start_trace()
            _profiled.add(self)
        self.set_providers(providers, provider_options)

    def set_providers(
        self, providers: Providers = None, provider_options: ProviderOptions = None
    ) -> None:
        chosen = choose_providers(providers, provider_options)
        try:
            options = options_as_text(chosen, self._sess_options)
            self._session = vars(_core)["_open_session"](self._graph, options)
        except tercet.Error as error:
            raise _as_runtime_error(error) from None
        self._providers, self._provider_options = list(chosen), chosen

    def get_providers(self) -> list[str]:
        return list(self._providers)

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {name: dict(options) for name, options in self._provider_options.items()}

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def _described(self, values: Sequence[tercet.ValueInfo]) -> list[NodeArg]:
        extents: dict[Any, int] = self._sess_options._extents
        return [
            replace(each, shape=[extents.get(axis, axis) for axis in each.shape])
            for each in map(_node_arg, values)
        ]

    def get_inputs(self) -> list[NodeArg]:
        return self._described(self._graph.inputs)

    def get_outputs(self) -> list[NodeArg]:
        return self._described(self._graph.outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        return self._described(self._graph.overridable_weights)

    def get_modelmeta(self) -> ModelMetadata:
        own = self._graph.metadata
        return ModelMetadata(
            own.producer_name,
            own.graph_name,
            own.domain,
            own.description,
            own.graph_description,
            own.version,
            own.properties,
        )

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """The named outputs, or all: arrays, lists of them, or None."""
        if not self._required <= input_feed.keys():
            missing = sorted(self._required - input_feed.keys())
            raise ValueError(f"Required inputs ({missing}) are missing from input feed")
        stop = run_options._stop if run_options else None
        if stop and stop.is_set:
            raise errors.Fail(_TERMINATED)
        feeds = {
            name: value._value if isinstance(value, OrtValue) else value
            for name, value in input_feed.items()
        }
        for each in self._overridden:
            _expect_shape(each, getattr(feeds.get(each.name), "shape", ()))
        try:
            return _run_on_arrays(self._session, output_names, feeds, self._warned, stop)
        except tercet.Error as error:
            raise (
                errors.Fail(_TERMINATED) if stop and stop.is_set else _as_runtime_error(error)
            ) from None

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        return list(map(OrtValue, self.run(output_names, input_dict_ort_values, run_options)))

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Any], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Another thread calls `callback` with the outputs, `user_data`, and any error's message."""
        feeds = dict(input_feed)

        def work() -> None:
            try:
                outputs, message = self.run(output_names, feeds, run_options), ""
            except Exception as error:  # noqa: BLE001, only the callback can report it.
                outputs, message = [], str(error)
            callback(outputs, user_data, message)

        threading.Thread(target=work).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if not iobinding._targets:
            raise RuntimeError("no output is bound")
        iobinding._deliver(self.run(list(iobinding._targets), iobinding._inputs, run_options))

    def end_profiling(self) -> str:
        """Writes the process's trace, and returns its path; or "" if profiling is off."""
        if self not in _profiled:
            return ""
        _profiled.remove(self)
        path = f"{self._sess_options.profile_file_prefix}_{time.strftime('%Y-%m-%d_%H-%M-%S')}.json"
        if not _profiled:
            tercet.stop_trace()
        tercet.save_trace(path)
        return path

    def enable_fallback(self) -> None:
        """A session that is not strict always recovers on the CPU."""

    def disable_fallback(self) -> None:
        """See enable_fallback(). The results are the same."""
