"""The options of a session and of a run. Those that only steer ONNX Runtime's speed, memory or log
are kept and have no effect. Any other that Tercet lacks is an error."""

import re
from enum import IntEnum
from typing import Any, NoReturn

from tercet import _core
from tercet.onnxruntime.capi import onnxruntime_pybind11_state as errors

STRICT_KEY = "session.disable_cpu_ep_fallback"
PROVIDER_PREFIX = "ep.tercetexecutionprovider."
_WITHOUT_EFFECT = re.compile(
    r"memory\..*|disable_synchronize_execution_providers|session\.(int(er|ra)_op[._].*"
    r"|force_spinning_stop|dynamic_block_base|disable_prepacking|disable_aot_function_inlining"
    r"|use_(env_allocators|device_allocator_for_initializers)|graph_optimizations_loop_level"
    r"|allow_released_opsets_only|qdqisint8allowed|x64quantprecision)"
    r"|optimization\.disable_specified_optimizers|mlas\.disable_kleidiai"
    r"|session\.use_ort_model_bytes_(directly|for_initializers)"
)
_OFF_BY_DEFAULT = re.compile(
    r"(optimization|mlas)\.enable_.*|ep\.context_enable|session\.(set_denormal_as_zero"
    r"|disable_quant_qdq|disable_double_qdq_remover|enable_quant_qdq_cleanup"
    r"|strict_shape_type_inference)"
)


class GraphOptimizationLevel(IntEnum):
    """Tercet runs the same passes at each."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    """Tercet's threads share each kernel in both."""

    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(IntEnum):
    """Tercet has one order."""

    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


def refuse(what: str) -> NoReturn:
    raise errors.NotImplemented(f"Tercet does not support {what}")


class _Options:
    """The slots make an attribute that Tercet does not know an error."""

    __slots__ = ("_entries", "log_severity_level", "log_verbosity_level", "logid")

    def __init__(self) -> None:
        self.logid = ""
        self.log_severity_level = -1
        self.log_verbosity_level = 0
        self._entries: dict[str, str] = {}

    def _add_entry(self, key: str, value: str) -> None:
        is_default = (key, value.upper()) == ("session.load_model_format", "ONNX") or (
            value == "0" and _OFF_BY_DEFAULT.fullmatch(key)
        )
        is_own = key == STRICT_KEY or key.startswith(PROVIDER_PREFIX)
        if not (is_default or is_own or _WITHOUT_EFFECT.fullmatch(key)):
            refuse(f"the entry {key!r} = {value!r}")
        self._entries[key] = value

    def _entry(self, key: str) -> str:
        if key not in self._entries:
            raise RuntimeError(f"there is no entry {key!r}")
        return self._entries[key]


class SessionOptions(_Options):
    """`intra_op_num_threads` is Tercet's `threads`, and profiling is its trace."""

    __slots__ = (
        "_extents",
        "enable_cpu_mem_arena",
        "enable_mem_pattern",
        "enable_mem_reuse",
        "enable_profiling",
        "execution_mode",
        "execution_order",
        "graph_optimization_level",
        "inter_op_num_threads",
        "intra_op_num_threads",
        "optimized_model_filepath",
        "profile_file_prefix",
        "use_deterministic_compute",
        "use_per_session_threads",
    )

    def __init__(self) -> None:
        super().__init__()
        self.enable_cpu_mem_arena = self.enable_mem_pattern = self.enable_mem_reuse = True
        self.enable_profiling = False
        self.execution_mode = ExecutionMode.ORT_SEQUENTIAL
        self.execution_order = ExecutionOrder.DEFAULT
        self.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL
        self.inter_op_num_threads = self.intra_op_num_threads = 0
        self.optimized_model_filepath = ""
        self.profile_file_prefix = "onnxruntime_profile_"
        self.use_deterministic_compute = False
        self.use_per_session_threads = True
        self._extents: dict[str, int] = {}

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._add_entry(key, value)

    def get_session_config_entry(self, key: str) -> str:
        return self._entry(key)

    def add_free_dimension_override_by_name(self, dim_name: str, dim_value: int) -> None:
        """get_inputs() and get_outputs() then give that extent, and a run takes no other."""
        self._extents[dim_name] = dim_value

    def add_free_dimension_override_by_denotation(self, denotation: str, value: int) -> None:
        refuse("denotations; use add_free_dimension_override_by_name")

    def add_initializer(self, name: str, ort_value: Any) -> None:
        refuse("replacing a weight; feed it, if the model lists it as an input")

    def add_external_initializers(self, names: Any, ort_values: Any) -> None:
        refuse("replacing weights; feed them, if the model lists them as inputs")

    def register_custom_ops_library(self, library_name: str) -> None:
        refuse("custom operators; use ONNX Runtime with Tercet's provider")


class RunOptions(_Options):
    """Another thread may set `terminate`, which ends the runs that were given these options."""

    __slots__ = ("_stop", "only_execute_path_to_fetches")

    def __init__(self) -> None:
        super().__init__()
        self.only_execute_path_to_fetches = False
        self._stop = vars(_core)["_StopFlag"]()

    @property
    def terminate(self) -> bool:
        return bool(self._stop.is_set)

    @terminate.setter
    def terminate(self, wanted: bool) -> None:
        self._stop.is_set = bool(wanted)

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._add_entry(key, value)

    def get_run_config_entry(self, key: str) -> str:
        return self._entry(key)

    def add_active_adapter(self, adapter: Any) -> None:
        refuse("LoRA adapters")
