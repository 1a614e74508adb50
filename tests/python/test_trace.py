"""The trace file, read as JSON, and the bench command."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from program import DEVICES, PROGRAM, tercet

import onnx
from onnx import helper

Event = dict[str, Any]

SIDE = 192
HOSTILE = b'"\\\n\x00\x7f</script>\xc3\xa9\xf0\x9f\x98\x80|\xff|\xc0\x80|\xed\xa0\x80|\xe2'


def save_model(folder: Path, rows: int | str = SIDE, columns: int | str = SIDE) -> Path:
    """sum(exp(x @ x)), with x.npy beside it. The name of Exp's node is not valid UTF-8."""
    stand_in = "@" * len(HOSTILE)
    nodes = [
        helper.make_node("MatMul", ["x", "x"], ["square"], "a=b"),
        helper.make_node("Exp", ["square"], ["power"], stand_in),
        helper.make_node("ReduceSum", ["power"], ["y"], "total"),
    ]
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [rows, columns])
    model = helper.make_model(
        helper.make_graph(nodes, "test", [x], [onnx.ValueInfoProto(name="y")])
    )
    path = folder / "model.onnx"
    path.write_bytes(model.SerializeToString().replace(stand_in.encode(), HOSTILE))
    np.save(folder / "x.npy", np.full((SIDE, SIDE), 0.01, np.float32))
    return path


def read_events(path: Path) -> list[Event]:
    trace = json.loads(path.read_bytes().decode())
    assert trace["otherData"]["dropped_events"] == 0
    return list(trace["traceEvents"])


def of_category(events: list[Event], category: str) -> list[Event]:
    return [event for event in events if event.get("cat") == category]


def traced(folder: Path, command: str, *options: str) -> list[Event]:
    files = [save_model(folder), "--input", folder / "x.npy", "--trace", folder / "t.json"]
    result = tercet(command, *files, *options)
    assert result.returncode == 0, result.stderr
    return read_events(folder / "t.json")


def encloses(outer: Event, inner: Event) -> bool:
    rounding = 0.002
    inner_end = inner["ts"] + inner.get("dur", 0)
    return bool(outer["ts"] <= inner["ts"] and inner_end <= outer["ts"] + outer["dur"] + rounding)


@pytest.mark.parametrize("device", DEVICES)
def test_kernels_name_their_nodes_device_and_work(tmp_path: Path, device: str) -> None:
    events = traced(tmp_path, "run", "--device", device)
    kernels = of_category(events, "kernel")
    names = {name for kernel in kernels for name in kernel["args"]["nodes"]}
    assert names == {"a=b", HOSTILE.decode(errors="replace"), "total"}
    tracks = {event["tid"] for event in events if event["ph"] == "M"}
    for kernel in kernels:
        assert kernel["ph"] == "X" and kernel["dur"] >= 0 and kernel["tid"] in tracks
        assert kernel["args"]["device"].startswith(device)
        assert kernel["args"]["reason"] and kernel["args"]["bytes"] > 0
    assert f"float32[{SIDE}, {SIDE}]" in kernels[0]["args"]["shapes"]
    assert sum(kernel["args"]["flops"] for kernel in kernels) == 2 * SIDE**3 + 2 * SIDE**2
    memory = "host" if device == "cpu" else "gpu"
    assert max(event["args"][memory] for event in of_category(events, "memory")) >= 4 * SIDE**2


@pytest.mark.parametrize("device", DEVICES[1:])
def test_an_arrow_joins_each_gpu_kernel_to_its_submission(tmp_path: Path, device: str) -> None:
    events = traced(tmp_path, "run", "--device", device)
    kernels = of_category(events, "kernel")
    for phase, slices in [("s", of_category(events, "submit")), ("f", kernels)]:
        ends = [event for event in events if event["ph"] == phase]
        assert len({end["id"] for end in ends}) == len(kernels) > 0
        for end in ends:
            assert any(each["tid"] == end["tid"] and encloses(each, end) for each in slices)
    assert sum(each["args"]["bytes"] for each in of_category(events, "transfer")) >= 4 * SIDE**2


@pytest.mark.parametrize("device", DEVICES[1:])
def test_the_host_waits_only_to_read_a_gpu_stretchs_result(tmp_path: Path, device: str) -> None:
    events = traced(tmp_path, "run", "--device", device)
    (download,) = [each for each in of_category(events, "transfer") if each["name"] == "download"]
    assert of_category(events, "wait")
    assert all(each["ts"] >= download["ts"] for each in of_category(events, "wait"))


def test_pieces_lie_within_their_kernel_on_other_threads(tmp_path: Path) -> None:
    events = traced(tmp_path, "bench", "--device", "cpu", "--threads", "4", "--runs", "500")
    kernels, pieces = of_category(events, "kernel"), of_category(events, "piece")
    assert len([each for each in kernels if "a=b" in each["args"]["nodes"]]) == 1 + 5 + 500
    assert pieces
    for piece in pieces[:20]:
        assert any(each["tid"] != piece["tid"] and encloses(each, piece) for each in kernels)


def test_the_environment_traces_an_unmodified_application(tmp_path: Path) -> None:
    example = PROGRAM.with_name("tercet_quickstart")
    environment = {**os.environ, "TERCET_TRACE": "t.json"}
    subprocess.run([example], cwd=tmp_path, env=environment, check=True, capture_output=True)
    assert of_category(read_events(tmp_path / "t.json"), "kernel")
    assert [path.name for path in tmp_path.iterdir()] == ["t.json"]


def test_bench_makes_up_inputs_and_shows_where_the_time_goes(tmp_path: Path) -> None:
    result = tercet("bench", save_model(tmp_path), "--runs", "7", "--pin", "a=b=cpu")
    assert result.returncode == 0, result.stderr
    (latency,) = [line for line in result.stdout.splitlines() if "latency of 7 runs" in line]
    times = [float(time) for time in re.findall(r"\d+\.\d+", latency)]
    assert len(times) == 5 and times == sorted(times) and times[0] > 0
    rows = [line.split() for line in result.stdout.splitlines() if re.match(r" *[\d.]+%", line)]
    shares = [float(row[0][:-1]) for row in rows]
    assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(100, abs=0.5)
    (product,) = [row for row in rows if '"a=b":' in row]
    assert float(product[1]) * float(product[3]) * 1e6 == pytest.approx(2 * SIDE**3, rel=0.1)


def test_bench_varies_an_extent_and_shows_what_a_new_shape_adds(tmp_path: Path) -> None:
    options = ["--shape", "x=3..9x3..9", "--trace", tmp_path / "t.json"]
    result = tercet("bench", save_model(tmp_path, "side", "side"), "--device", "cpu", *options)
    assert result.returncode == 0, result.stderr
    assert "6 other shapes, run again, ms" in result.stdout
    assert "what their first runs add, ms" in result.stdout
    kernels = of_category(read_events(tmp_path / "t.json"), "kernel")
    shapes = {each["args"]["shapes"] for each in kernels if "a=b" in each["args"]["nodes"]}
    assert len(shapes) == 7


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ([], 'input "x" is float32[?, 192], so it cannot be made up'),
        (["--shape", "x=9..3x192"], "must be like"),
        (["--shape", "z=3x192"], '"z", which is no input'),
        (["--runs", "0"], "--runs"),
        (["--pin", "total"], "must be NODE=DEVICE"),
        (["--trace", "absent/t.json"], "its folder is missing or read-only"),
    ],
)
def test_bench_refuses_in_one_line(tmp_path: Path, options: list[str], complaint: str) -> None:
    result = tercet("bench", save_model(tmp_path, "rows"), *options)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr and result.stderr.count("\n") == 1
