"""Loop and Scan, beside NumPy."""

import numpy as np
import pytest
import tercet
from onnx_graphs import (
    X,
    add_runs,
    any_extents,
    assert_refused,
    body,
    choose,
    command_on,
    graph,
    model_of,
    node,
)
from onnx_models import Cases
from program import DEVICES, peak_bytes

from onnx import TensorProto, helper

YES = np.array(True)


def add_counted(cases):
    """The body reads its counter, an input from around it, and a weight of its own."""
    steps = [
        node("Cast", "i", "f", to=TensorProto.FLOAT),
        node("Mul", "x f", "m"),
        node("Sum", "s m w", "t"),
    ]
    counted = body("i go s", steps, "go t t i", w=X[0])
    counted.output[2].CopyFrom(helper.make_tensor_value_info("t", TensorProto.FLOAT, [2, 3]))
    counted.output[3].CopyFrom(helper.make_tensor_value_info("i", TensorProto.INT64, []))
    runs = []
    for count in (3, 0, 20, 1, -2):
        trips = np.arange(max(count, 0))
        sums = X + np.cumsum(trips[:, None, None].astype("f4") * X + X[0], 0)
        runs.append(({"x": X, "n": np.array(count)}, [sums[-1] if count > 0 else X, sums, trips]))
    nodes = [node("Loop", "n _ x", "y all trips", body=counted)]
    add_runs(cases, "counted", model_of(nodes, "y all trips", runs[0][0]), runs)


def add_while(cases):
    """The condition takes real work, and the limit is far away."""
    steps = [
        node("Add", "s s", "t"),
        node("ReduceMax", "t", "most", keepdims=0),
        node("Less", "most end", "more"),
    ]
    doubling = body("i go s", steps, "more t most", end=np.float32(100))
    nodes = [node("Loop", "n yes x", "y maxima", body=doubling)]
    x = np.linspace(0, 1, 500, dtype="f4")
    runs = [
        ({"x": x * first}, [x * first * 2**count, first * 2 ** np.arange(1, count + 1, dtype="f4")])
        for first, count in [(1, 7), (64, 1), (2**-10, 17)]
    ]
    weights = {"n": np.array(2**63 - 1), "yes": YES}
    add_runs(cases, "while", model_of(nodes, "y maxima", runs[0][0], weights=weights), runs)


def add_growing(cases):
    """As a decoder's cache does."""
    steps = [node("Neg", "s", "n"), node("Concat", "x n", "t", axis=0)]
    nodes = [node("Loop", "n _ x", "y", body=body("i go s", steps, "go t"))]
    expected = np.concatenate([X * (-1) ** i for i in range(5)])
    cases.add("growing", model_of(nodes, weights={"n": np.array(4)}), {"x": X}, [expected])


def add_passed_on(cases):
    """Results that are parameters, constants and outer values, and that trade places."""
    turning = body("i go a b c", [], "go b a w x a", w=X * 5)
    nodes = [node("Neg", "x", "m"), node("Loop", "n _ x m x", "p q r _ rows", body=turning)]
    model = model_of(nodes, "p q r rows", weights={"n": np.array(3)})
    cases.add("passed on", model, {"x": X}, [-X, X, X * 5, np.stack([X, -X, X])])


def add_nested(cases):
    """The inner count is the outer counter, and one branch holds the inner loop."""
    inner = node("Loop", "i _ s", "r", body=body("j on u", [node("Add", "u x", "v")], "on v"))
    odd = [node("Mod", "i two", "rest"), node("Cast", "rest", "is_odd", to=TensorProto.BOOL)]
    steps = [*odd, choose("is_odd", "t", graph([inner], "r"), graph([node("Neg", "s", "r")], "r"))]
    nodes = [node("Loop", "n _ x", "y", body=body("i go s", steps, "go t"))]
    model = model_of(nodes, weights={"n": np.array(6), "two": np.array(2)})
    cases.add("nested", model, {"x": X}, [X * (-(-(-1 + 1) + 3) + 5)])


def add_unread_count(cases):
    """The body reads a NonZero's result only for a branch that is never taken."""
    never = graph([node("Cast", "k", "r", to=TensorProto.FLOAT)], "r")
    otherwise = graph([node("Neg", "s", "r")], "r")
    steps = [node("Neg", "found", "k"), choose("no", "t", never, otherwise)]
    nodes = [
        node("NonZero", "x", "found"),
        node("Loop", "n _ x", "y", body=body("i go s", steps, "go t")),
    ]
    cases.add(
        "unread count", model_of(nodes, weights={"n": np.array(3), "no": ~YES}), {"x": X}, [-X]
    )


def add_shape_arithmetic(cases):
    """In float64, which a GPU lacks. It stays the planner's work when a loop comes between."""
    nodes = [
        node("Shape", "x", "shape"),
        node("Cast", "shape", "wide", to=TensorProto.DOUBLE),
        node("Loop", "n _ first", "last", body=body("i go s", [node("Neg", "s", "t")], "go t")),
        node("Sqrt", "wide", "root"),
        node("Cast", "root", "narrow", to=TensorProto.FLOAT),
        node("Mul", "last narrow", "y"),
    ]
    runs = [({"x": np.ones(root**2, "f4")}, [-X * root]) for root in (2, 3, 2)]
    model = model_of(nodes, "y", runs[0][0], weights={"n": np.array(1), "first": X})
    add_runs(cases, "shape arithmetic", any_extents(model), runs)


def add_scans(cases):
    """A recurrence over sequences of several lengths, along each axis and in each direction."""
    random = np.random.default_rng(3)
    w = random.uniform(-0.3, 0.3, (20, 20)).astype("f4")
    steps = [node("MatMul", "h w", "m"), node("Add", "m row", "a"), node("Tanh", "a", "t")]
    for along, stacked, backward, reversed_output in [(0, 0, 0, 0), (1, -1, 1, 0), (-1, 1, 1, 1)]:
        runs = []
        for length in (5, 1, 12):
            rows = random.uniform(-1, 1, (length, 2, 20)).astype("f4")
            states = [np.zeros((2, 20), "f4")]
            for row in rows[::-1] if backward else rows:
                states.append(np.tanh(states[-1] @ w + row))
            whole = np.stack(states[:0:-1] if reversed_output else states[1:], stacked)
            runs.append(({"x": np.moveaxis(rows, 0, along)}, [states[-1], whole]))
        scan = node(
            "Scan",
            "first x",
            "y all",
            body=body("h row", steps, "t t"),
            num_scan_inputs=1,
            scan_input_axes=[along],
            scan_input_directions=[backward],
            scan_output_axes=[stacked],
            scan_output_directions=[reversed_output],
        )
        model = model_of([scan], "y all", runs[0][0], weights={"w": w, "first": states[0]})
        add_runs(cases, "scan", any_extents(model), runs)


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    cases = Cases(tmp_path_factory.mktemp("loops"))
    for add in (
        add_counted,
        add_while,
        add_growing,
        add_passed_on,
        add_nested,
        add_unread_count,
        add_shape_arithmetic,
        add_scans,
    ):
        add(cases)
    return cases


@pytest.mark.parametrize("device", DEVICES)
def test_each_case_passes(cases, device):
    cases.expect_to_pass(device, "--atol", "1e-5")


def test_verification_follows_each_trip(cases):
    cases.expect_to_pass("vulkan", "--verify", "--atol", "1e-5")


def test_check_gives_a_verdict_on_each(cases):
    for name in cases.names:
        model = (cases.folder / name / "model.onnx").read_bytes()
        assert command_on(cases.folder.parent, "check", model).returncode == 0, name


def test_further_trips_compile_nothing():
    steps = [node("Gather", "x i", "row"), node("Add", "s row", "t")]
    nodes = [node("Loop", "n _ first", "y", body=body("i go s", steps, "go t"))]
    x = np.ones((50, 300), "f4")
    model = model_of(nodes, "y", {"x": x, "n": np.array(0)}, weights={"first": x[0]})
    session = tercet.Session(tercet.load_onnx(model.SerializeToString()), "vulkan")
    session.run([x, np.array(2)])
    compiled = session.device.counters().compiles
    assert (session.run([x, np.array(50)])[0].numpy() == 51).all()
    assert session.device.counters().compiles == compiled


def test_a_broadcast_that_a_body_reads_is_not_stored(tmp_path):
    steps = [node("Gather", "vast i", "row"), node("Add", "s row", "t")]
    nodes = [
        node("Neg", "x", "m"),
        node("Expand", "m shape", "vast"),
        node("Loop", "n _ x", "y", body=body("i go s", steps, "go t")),
    ]
    x = np.arange(1024, dtype="f4")
    weights = {"n": np.array(3), "shape": np.array([2**17, 1024])}
    (tmp_path / "m.onnx").write_bytes(
        model_of(nodes, "y", {"x": x}, weights=weights).SerializeToString()
    )
    np.save(tmp_path / "x.npy", x)
    files = ["--input", tmp_path / "x.npy", "--output-dir", tmp_path]
    assert peak_bytes("run", tmp_path / "m.onnx", *files) < 2**27
    assert (np.load(tmp_path / "output_0.npy") == -2 * x).all()


def test_two_states_may_start_from_one_broadcast_constant():
    nodes = [
        node("DequantizeLinear", "q one", "row"),
        node("Expand", "row shape", "rows"),
        node("Transpose", "rows", "columns"),
        node(
            "Loop",
            "n _ columns columns",
            "y z",
            body=body("i go a b", [node("Add", "a x", "c"), node("Neg", "b", "d")], "go c d"),
        ),
    ]
    weights = {"q": np.int8([1, 2, 3]), "one": np.float32(1), "shape": np.array([3, 3])}
    feeds = {"x": np.eye(3, dtype="f4"), "n": np.array(1)}
    model = model_of(nodes, "y z", feeds, weights=weights).SerializeToString()
    y, z = tercet.InferenceSession(model, device="cpu").run(None, feeds)
    columns = np.repeat(np.float32([[1], [2], [3]]), 3, 1)
    assert (y == columns + feeds["x"]).all()
    assert (z == -columns).all()


def test_check_sees_the_work_of_a_body_that_starts_from_constants():
    roots = body("i go s", [node("Sqrt", "s", "t", name="root")], "go t")
    weights = {"n": np.array(2), "first": np.ones(3)}
    model = model_of([node("Loop", "n _ first", "y", body=roots)], weights=weights)
    (finding,) = tercet.check(tercet.load_onnx(model.SerializeToString()), "vulkan")
    assert (finding.node, finding.kind) == ("root", finding.Kind.FallsBack)


def test_bad_loops_are_named(tmp_path):
    def refused(operator, *causes, **weights):
        model = model_of([operator], weights={"n": np.array(3)} | weights)
        assert_refused(tmp_path, model, f'"bad" ({operator.op_type})', *causes)

    def loop(inputs, outputs, *described):
        return node("Loop", inputs, outputs, name="bad", body=body(*described))

    grows = [node("Concat", "s x", "t", axis=0)]
    refused(loop("n _ x", "_ y", "i go s", grows, "go t t"), "[6, 3] on trip 1, but was")
    refused(loop("n _ x", "y", "i s", [], "i s"), "its body has 2 inputs; it must have 3")
    refused(loop("x _ x", "y", "i go s", [], "go s"), "trip count is float32[2, 3]")
    refused(loop("n _ x", "y", "i go s", [], "s s"), "condition is float32[2, 3]")
    refused(loop("n _", "y", "i go", [], "go x"), "declares no type", n=np.array(0))
    refused(node("Loop", "n _", "y", name="bad", body=body("i go", [], "go x"), fast=1), "fast")
    both = node("Scan", "x w", "y", name="bad", body=body("a b", [], "a"), num_scan_inputs=2)
    refused(both, "scan input 1 has 3 rows, but the first has 2", w=X[0])
