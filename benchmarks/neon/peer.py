"""As model.cpp, in another runtime: peer.py RUNTIME MODEL PRECISION FOLDER TIMED_RUNS."""

# It runs in the Python for aarch64 that scripts/setup.sh unpacks, which has these packages.
# mypy: disable-error-code="import-not-found, import-untyped"

import os
import sys
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Sequence[NDArray[Any]]
Run = Callable[[], Arrays]


def in_onnx_runtime(model: Path, is_half: bool, inputs: Arrays) -> Run:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    feeds = {each.name: x for each, x in zip(session.get_inputs(), inputs, strict=True)}
    return lambda: session.run(None, feeds)


def in_ncnn(model: Path, is_half: bool, inputs: Arrays) -> Run:
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = 1
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = is_half
    net.load_param(str(model))
    net.load_model(str(model.with_suffix(".bin")))

    def run() -> Arrays:
        with net.create_extractor() as extractor:
            for i, x in enumerate(inputs):
                extractor.input(f"in{i}", ncnn.Mat(x[0]))
            return [extractor.extract(name)[1] for name in sorted(net.output_names())]

    return run


def in_mnn(model: Path, is_half: bool, inputs: Arrays) -> Run:
    import MNN

    settings = {"precision": "low" if is_half else "high", "backend": "CPU", "numThread": 1}
    runtime = MNN.nn.create_runtime_manager((settings,))
    names = [line.split() for line in model.with_suffix(".names").read_text().splitlines()]
    net = MNN.nn.load_module_from_file(str(model), *names, runtime_manager=runtime)
    expr = MNN.expr
    values = [
        expr.const(x, x.shape, expr.NCHW, expr.float)
        if x.dtype == np.float32
        else expr.const(x.astype(np.int32), x.shape, expr.NCHW, expr.int)
        for x in inputs
    ]
    outputs: list[Any] = []  # The arrays borrow their memory.

    def run() -> Arrays:
        outputs[:] = [expr.convert(each, expr.NCHW) for each in net.forward(values)]
        return [each.read() for each in outputs]

    return run


def in_litert(model: Path, is_half: bool, inputs: Arrays) -> Run:
    from ai_edge_litert.compiled_model import CompiledModel, CpuOptions, Options

    cpu = CpuOptions(num_threads=1, xnnpack_flags=7 if is_half else 3)
    net = CompiledModel.from_file(str(model), options=Options(cpu_options=cpu))
    sources, results = net.create_input_buffers(0), net.create_output_buffers(0)
    channels_last = [np.moveaxis(x, 1, -1).copy() for x in inputs]
    shapes = [each.get_tensor_details()["shape"] for each in results]

    def run() -> Arrays:
        for buffer, x in zip(sources, channels_last, strict=True):
            buffer.write(x)
        net.run_by_index(0, sources, results)
        return [
            np.moveaxis(buffer.read(np.prod(shape), np.float32).reshape(shape), -1, 1)
            for buffer, shape in zip(results, shapes, strict=True)
        ]

    return run


def in_openvino(model: Path, is_half: bool, inputs: Arrays) -> Run:
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": "f16" if is_half else "f32", "INFERENCE_NUM_THREADS": 1}
    request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
    return lambda: request.infer(list(inputs), share_inputs=True, share_outputs=True).to_tuple()


RUNTIMES = {
    "ONNX Runtime": in_onnx_runtime,
    "ncnn": in_ncnn,
    "MNN": in_mnn,
    "LiteRT": in_litert,
    "OpenVINO": in_openvino,
}


def main(runtime: str, model: str, precision: str, folder: str, timed_runs: str) -> None:
    count = len(list(Path(folder).glob("input_*.npy")))
    inputs = [np.load(Path(folder) / f"input_{i}.npy") for i in range(count)]
    run = RUNTIMES[runtime](Path(model), precision == "float16", inputs)
    run()
    os.getppid()
    outputs = run()
    os.getppid()
    for i, output in enumerate(outputs):
        np.save(Path(folder) / f"output_{i}.npy", np.array(output))
    print(*timeit.repeat(run, number=1, repeat=int(timed_runs)), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
