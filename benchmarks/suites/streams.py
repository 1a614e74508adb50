"""Streams of requests on one thread, beside ONNX Runtime: of new lengths, and of tiny ones."""

import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import tercet
from harness.memory import peak_bytes, reset_peak
from harness.places import BUILD
from harness.results import OURS, Row, Table, Wanted, row_of
from harness.sessions import (
    RUNTIME,
    RUNTIME_VERSION,
    Feeds,
    expect_as_close,
    feeds_of,
    one_node,
    open_session,
    runner,
    uniform,
)
from harness.turns import take_turns

import onnx
from onnx import TensorProto, helper, numpy_helper

ROUNDS = 5
FEATURES, UNITS = 80, 128
ENCODERS = {name: BUILD / f"models/{name}/model.onnx" for name in ("minilm", "minilm_int8")}
GATES = {"LSTM": 4, "GRU": 3}


@dataclass(frozen=True)
class Stream:
    label: str
    model: Path | bytes
    feeds_of: Callable[[int], Feeds]
    lengths: Sequence[int]

    def requests(self) -> list[Feeds]:
        return [self.feeds_of(each) for each in np.random.default_rng(0).permutation(self.lengths)]


def sentences(batch: int, tokens: int) -> Feeds:
    """From one text, since each further word brings its embedding into memory."""
    words = np.random.default_rng(0).integers(1000, 20_000, (batch, tokens))
    return {"input_ids": words, "attention_mask": words * 0 + 1, "token_type_ids": words * 0}


def frames(steps: int) -> Feeds:
    return {"x": uniform((steps, 1, FEATURES))}


def recurrent_model(op: str) -> bytes:
    """Bidirectional, with the attributes that PyTorch exports."""
    width = GATES[op] * UNITS
    shapes = {"w": (2, width, FEATURES), "r": (2, width, UNITS), "b": (2, 2 * width)}
    weights = [numpy_helper.from_array(uniform(s, -0.1, 0.1), name) for name, s in shapes.items()]
    node = helper.make_node(op, ["x", *shapes], ["y"], direction="bidirectional", hidden_size=UNITS)
    if op == "GRU":
        node.attribute.append(helper.make_attribute("linear_before_reset", 1))
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["steps", 1, FEATURES])
    graph = helper.make_graph([node], op, [x], [onnx.ValueInfoProto(name="y")], weights)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    return bytes(model.SerializeToString())


def timed(session: Any, feeds: Feeds, clock: Callable[[], float] = time.perf_counter) -> float:
    began = clock()
    session.run(None, feeds)
    return clock() - began


def measure(stream: Stream) -> Row:
    """Each round has new sessions. Their first request, which packs the weights, is not timed."""
    first, *requests = stream.requests()
    costs: dict[str, list[float]] = {OURS: [], RUNTIME: []}
    for _ in range(ROUNDS):
        sessions = {library: open_session(library, stream.model, 1) for library in costs}
        ours, theirs = (session.run(None, first)[0] for session in sessions.values())
        if "int8" in stream.label:
            expect_as_close(ours, theirs, runner(RUNTIME, ENCODERS["minilm"], first, 1)()[0])
        else:
            np.testing.assert_array_less(
                np.linalg.norm(ours - theirs), 1e-4 * np.linalg.norm(theirs)
            )
        times = [[timed(sessions[each], feeds) for each in (RUNTIME, OURS)] for feeds in requests]
        peers, new = np.mean(times, 0)
        costs[RUNTIME].append(peers)
        costs[OURS].append(new)
    return row_of(stream.label, costs, 1e3)


def measure_new_shapes(stream: Stream, device: str) -> Row:
    """The calling thread's time, which leaves out the threads of a software driver."""
    first, *requests = stream.requests()
    rounds = []
    for _ in range(1 + (3 * ROUNDS if device == "cpu" else 3)):
        session = tercet.InferenceSession(stream.model, device, 1, strict=True)
        session.run(None, first)
        rounds.append(
            [[timed(session, feeds, time.thread_time) for _ in range(2)] for feeds in requests]
        )
    del rounds[0]  # It has compiled the shaders.
    new, again = np.median(rounds, 0).T
    means = np.mean(rounds, 1)
    over = again[new > 1.1 * again]
    remark = f"adds {np.median(new - again) * 1e3:.2f} ms"
    if (over > 1e-3).any():
        remark += f", over 10% on runs of up to {over.max() * 1e3:.1f} ms"
    costs = {OURS: means[:, 0].tolist(), "the same again": means[:, 1].tolist()}
    return row_of(stream.label, costs, 1e3, remark)


def growth(library: str, stream: Stream, lengths: Sequence[int]) -> int:
    before = reset_peak()
    session = open_session(library, stream.model, 1)
    for length in lengths:
        session.run(None, stream.feeds_of(length))
    return peak_bytes() - before


def measure_memory(stream: Stream) -> Row:
    lengths = np.random.default_rng(0).permutation(stream.lengths).tolist()
    trials = [(OURS, lengths), (RUNTIME, lengths), (OURS, [max(lengths)] * 3)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as new:
        ours, theirs, alone = (
            new.submit(growth, library, stream, each).result() / 2**20 for library, each in trials
        )
    return Row(
        stream.label, ours, RUNTIME, theirs, remark=f"{ours / alone:.2f} of the longest alone"
    )


def measure_call(label: str) -> Row:
    """Its kernel has nothing to do, so this is what any run from Python costs."""
    feeds = feeds_of([uniform((1,))])
    model = one_node("Neg", feeds, [])
    actions = {library: runner(library, model, feeds, 1) for library in (OURS, RUNTIME)}
    np.testing.assert_array_equal(actions[OURS]()[0], actions[RUNTIME]()[0])
    return row_of(label, take_turns(actions, rounds=15), 1e6)


def tables(wanted: Wanted) -> Iterator[Table]:
    layers = {op: recurrent_model(op) for op in GATES}
    text = [
        Stream(f"{name}, {batch} x 4 to 64", model, partial(sentences, batch), range(4, 65))
        for (name, model), batch in product(ENCODERS.items(), [1, 8])
    ]
    speech = [
        Stream(f"{op}, 100 to 2,000", model, frames, range(100, 2001, 50))
        for op, model in layers.items()
    ]
    many = [
        Stream(name, each, partial(sentences, 1), range(4, 204)) for name, each in ENCODERS.items()
    ]
    many += [Stream(op, model, frames, range(10, 2001, 10)) for op, model in layers.items()]
    for title, unit, streams, way, least in (
        ("Sentences of new lengths", "ms", text, measure, 1.15),
        ("Recurrent layers at new lengths", "ms", speech, measure, 1.2),
        ("Memory after 200 lengths", "MiB", many, measure_memory, None),
    ):
        rows = [way(each) for each in streams if wanted(f"{title}: {each.label}")]
        yield Table(title, unit, rows, least=least, versions=[RUNTIME_VERSION])
    title = "A new shape beside the same shape again"
    rows = [
        measure_new_shapes(replace(each, label=label, lengths=each.lengths[::step]), device)
        for device, step in (("cpu", 1), ("opencl", 7), ("vulkan", 7))
        for each in (text[0], text[2], speech[0])
        if wanted(f"{title}: {(label := f'{device}, {each.label}')}")
    ]
    dear = sum("over" in row.remark for row in rows)
    further = [("at most 10% on any run over 1 ms", f"{dear} rows miss it", not dear)]
    yield Table(title, "ms", rows, further_targets=further)
    title, label = "A run from Python", "Neg of one element"
    rows = [measure_call(label)] if wanted(f"{title}: {label}") else []
    further = [("under 1.5 µs", f"{row.ours:.2f} µs", row.ours < 1.5) for row in rows]
    yield Table(title, "µs", rows, versions=[RUNTIME_VERSION], further_targets=further)
