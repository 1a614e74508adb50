"""If, functions, and the liberties that exporters take with a graph."""

import itertools

import numpy as np
import pytest
from onnx_graphs import (
    X,
    add_runs,
    assert_refused,
    body,
    choose,
    command_on,
    graph,
    model_of,
    node,
)
from onnx_models import Cases, by_reference
from program import OPERATOR_DEVICES, peak_bytes, tercet

import onnx
from onnx import AttributeProto, TensorProto, helper, numpy_helper


def function(name, inputs, outputs, nodes, opset=17, **more):
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("local", 1)]
    return helper.make_function(
        "local", name, inputs.split(), outputs.split(), nodes, opsets, **more
    )


def call(op, inputs, outputs, **more):
    return node(op, inputs, outputs, domain="local", **more)


def refer(target, name, reference, kind=AttributeProto.INT):
    target.attribute.append(AttributeProto(name=name, ref_attr_name=reference, type=kind))
    return target


def add_nested_ifs(cases):
    inner = choose(
        "b",
        "t",
        graph([node("Add", "n w", "r")], "r", w=X * 10),
        graph([node("Concat", "n x", "r", axis=0)], "r"),
    )
    otherwise = graph([], "w x", w=X[0])
    nodes = [choose("a", "y z", graph([inner, node("Neg", "x", "n")], "t n"), otherwise)]
    expected = {(1, 1): [9 * X, -X], (1, 0): [np.concatenate([-X, X]), -X]}
    runs = [
        ({"x": X, "a": np.array(a > 0), "b": np.array([b > 0])}, expected.get((a, b), [X[0], X]))
        for a, b in [(1, 1), (0, 1), (1, 0), (0, 0), (1, 1)]
    ]
    add_runs(cases, "nested", model_of(nodes, "y z", runs[0][0]), runs)


def add_invalid_branches(cases):
    always = choose("yes", "r", graph([node("Reshape", "x five", "q")], "q"), graph([], "x"))
    invalid = graph([always, node("Reshape", "w five", "s")], "r s", w=X, five=[5], yes=True)
    nodes = [choose("c", "y z", graph([node("Neg", "x", "n")], "n x"), invalid)]
    inputs = {"x": X, "c": np.array(True)}
    cases.add("invalid branch", model_of(nodes, "y z", inputs), inputs, [-X, X])
    fixed = model_of(nodes, "y z", weights={"c": np.array(True)})
    cases.add("invalid branch of a constant", fixed, {"x": X}, [-X, X])


def add_ifs_on_computed_values(cases):
    def on_sum(x, output):
        return [
            node("ReduceSum", x, f"{x}_sum", keepdims=0),
            node("Greater", f"{x}_sum zero", f"{x}_up"),
            choose(f"{x}_up", output, graph([node("Add", f"{x} {x}", "r")], "r"), graph([], x)),
        ]

    then = graph([node("Neg", "x", "n"), *on_sum("n", "t")], "t")
    nodes = [choose("c", "u", then, graph([node("Add", "x x", "e")], "e")), *on_sum("u", "y")]
    big = np.ones(1000, "f4")
    runs = [
        ({"x": big * sign, "c": np.array(c)}, [big * factor])
        for sign, c, factor in [(-1, True, 4), (1, False, 4), (1, True, -1), (-1, False, -2)]
    ]
    add_runs(cases, "sums", model_of(nodes, "y", runs[0][0], weights={"zero": X[0, 2]}), runs)


def add_functions(cases):
    join = refer(node("Concat", "a a", "j"), "axis", "along")
    along = [helper.make_attribute("along", 1)]
    twice = function("Twice", "a", "j", [join], attribute_protos=along)
    inner = refer(call("Twice", "a", "b"), "along", "axis")
    outer = function("Outer", "a", "b", [inner], attributes=["axis"])
    nodes = [call("Outer", "x", "y", axis=0), call("Outer", "x", "z")]
    model = model_of(nodes, "y z", functions=[outer, twice])
    cases.add("references", model, {"x": X}, [np.vstack([X, X]), np.hstack([X, X])])

    old = function("F", "a", "b", [node("Unsqueeze", "a", "b", axes=[0])], opset=11)
    other = function("F", "a", "b", [node("Neg", "a", "b")], overload="neg")
    nodes = [call("F", "x", "y"), call("F", "x", "z", overload="neg")]
    cases.add("overloads", model_of(nodes, "y z", functions=[old, other]), {"x": X}, [X[None], -X])

    body = [node("ReduceSum", "a axes", "s"), node("Neg", "a", "n")]
    many = function("F", "a axes", "n s a s", body)
    nodes = [call("F", "x", "_ y z u"), call("F", "x _", "v")]
    total = X.sum(keepdims=True)
    model = model_of(nodes, "y z u v", functions=[many])
    cases.add("omissions", model, {"x": X}, [total, X, total, -X])

    pick = function("Pick", "a c", "b", [choose("c", "b", graph([inner], "b"), graph([], "a"))])
    inputs = {"x": X, "c": np.array(True)}
    model = model_of([call("Pick", "x c", "y", axis=0)], "y", inputs, functions=[pick, twice])
    cases.add("a call in a branch in a function", model, inputs, [np.vstack([X, X])])


def add_liberties(cases):
    nodes = [node("Neg", "x", "中/ж", name="same"), node("Add", "中/ж w", "y", name="same")]
    model = model_of(nodes, "y x w y", weights={"w": X * 3})
    model.graph.input.insert(0, helper.make_tensor_value_info("w", TensorProto.FLOAT, ["n", 3]))
    model.opset_import[0].domain = model.graph.node[0].domain = "ai.onnx"
    model.opset_import.append(helper.make_opsetid("com.unused", 99))
    cases.add("names and outputs", model, {"x": X}, [2 * X, X, 3 * X, 2 * X])

    nodes = [node("ReduceMax", "x", "y", axes=[1], keepdims=0), node("ReduceMin", "x _", "z")]
    for attribute in nodes[0].attribute:
        attribute.ClearField("type")
    nodes[1].attribute.append(AttributeProto(name="axes", type=AttributeProto.FLOATS))
    model = model_of(nodes, "y z", opset=11)
    cases.add("untyped and empty attributes", model, {"x": X}, [X.max(1), X.min(keepdims=True)])

    values = numpy_helper.from_array(np.array([5, 7], "f4"), "w")
    flat, rows = (
        helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), [2, 3])
        for indices in ([1, 5], [[0, 1], [1, 2]])
    )
    model = model_of([node("Add", "x w", "y"), node("Constant", "", "z", sparse_value=rows)], "y z")
    model.graph.sparse_initializer.append(flat)
    dense = np.array([[0, 5, 0], [0, 0, 7]], "f4")
    cases.add("sparse", model, {"x": X}, [X + dense, dense])


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_structures_run(tmp_path, device):
    cases = Cases(tmp_path)
    add_nested_ifs(cases)
    add_invalid_branches(cases)
    add_ifs_on_computed_values(cases)
    add_functions(cases)
    add_liberties(cases)
    cases.expect_to_pass(device)


def random_nodes(random, known, count, depth, names):
    """Lists of floats whose lengths, branches and loops depend on the data. `known` gains the results."""
    nodes = []
    for _ in range(count):
        a, b = (known[-1 - random.integers(min(len(known), 5))] for _ in range(2))
        t, u, v, y = (next(names) for _ in range(4))
        kind = random.integers(6 if depth else 4)
        if kind == 0:
            nodes += [node("Neg", a, t), node("Add", f"{t} one", y)]
        elif kind == 1:
            nodes += [node("Concat", f"{a} {b}", t, axis=0), node("Slice", f"{t} from to", y)]
        elif kind == 2:
            nodes += [node("ReduceMax", "x", t), node("Sub", f"{a} {t}", y)]
        elif kind == 3:
            nodes += [node("Relu", a, t), node("NonZero", t, u), node("Squeeze", f"{u} axis", v)]
            nodes += [node("Gather", f"{a} {v}", y)]
        elif kind == 4:
            # A list that changes its length from trip to trip, until its sum is small.
            inside = [*known, t]
            steps = random_nodes(random, inside, 1 + random.integers(2), depth - 1, names)
            steps += [node("ReduceSum", inside[-1], u, keepdims=0), node("Greater", f"{u} one", v)]
            parameters = f"{next(names)} {next(names)} {t}"
            nodes += [
                node("Loop", f"trips c {a}", y, body=body(parameters, steps, f"{v} {inside[-1]}"))
            ]
        else:
            sides = [known.copy(), known.copy()]
            branches = [
                graph(random_nodes(random, side, random.integers(3), depth - 1, names), side[-1])
                for side in sides
            ]
            nodes += [node("ReduceSum", a, t), node("Greater", f"{t} one", u)]
            nodes += [choose(u if random.integers(3) else "c", y, *branches)]
        known.append(y)
    return nodes


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_random_graphs_that_depend_on_their_data(tmp_path, device):
    cases = Cases(tmp_path)
    weights = {"one": np.float32(1), "from": [1], "to": [400], "axis": [0], "trips": 3}
    weights = {name: np.asarray(value) for name, value in weights.items()}
    for seed in range(40 if device == "cpu" else 1):
        random = np.random.default_rng(seed)
        known = ["x"]
        nodes = random_nodes(random, known, 8, 2, map("t{}".format, itertools.count()))
        feeds = [
            {"x": random.integers(low, low + 9, 300).astype("f4"), "c": np.array(low % 2 == 0)}
            for low in (-6, -1, -9, -4, 2)
        ]
        model = model_of(nodes, " ".join(known[-3:]), feeds[0], weights=weights)
        add_runs(cases, "random", model, [(each, by_reference(model, each)) for each in feeds])
    cases.expect_to_pass(device)


def test_an_error_names_the_inner_node(tmp_path):
    invalid = graph([node("Reshape", "a five", "r")], "r", five=[5])
    pick = function("Pick", "a c", "b", [choose("c", "b", invalid, graph([], "a"), name="which")])
    inputs = {"x": X, "c": np.array(True)}
    model = model_of([call("Pick", "x c", "y", name="top")], "y", inputs, functions=[pick])
    assert_refused(tmp_path, model, '"top/which/then_branch/#0" (Reshape)', c=inputs["c"])
    assert command_on(tmp_path, "check", model).returncode == 0


def test_check_lists_all_that_is_unsupported(tmp_path):
    warps = graph([node("Warp", "x", "r", name="a")], "r")
    nodes = [
        choose("c", "y", graph([], "x"), graph([node("Beam", "x", "r", name="b")], "r")),
        node("SequenceMap", "x", "m", name="map", body=warps),
        node("Loop", "", "l", body=body("i go", [node("Spin", "x", "r", name="in")], "go r")),
        call("F", "x", "f", name="f"),
        node("Cast", "x", "small", name="cast", to=99),
    ]
    functions = [function("F", "a", "b", [node("Neg", "a", "b", name="new")], opset=28)]
    model = model_of(nodes, weights={"c": np.array(True)}, functions=functions)
    floats = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
    mapping = helper.make_map_type_proto(TensorProto.INT64, floats)
    model.graph.input.append(helper.make_value_info("s", mapping))
    model.graph.input.append(helper.make_tensor_value_info("deep", TensorProto.FLOAT, [1] * 9))
    model.graph.initializer.append(TensorProto(name="w", data_type=98))
    result = command_on(tmp_path, "check", model)
    assert result.returncode == 2
    lines = [line for line in result.stdout.splitlines() if line.lstrip().startswith("node")]
    reasons = {line.split('"')[1]: line for line in lines}
    expected = {"w": "98", "s": "maps", "deep": "rank 9", "b": "Beam"}
    expected |= {
        "map": "a sequence is expected",
        "a": "Warp",
        "in": "Spin",
        "f/new": "opset 28",
        "cast": "99",
    }
    assert reasons.keys() == expected.keys()
    assert all(cause in reasons[name] for name, cause in expected.items())

    nodes = [node(op, "x", f"y{i}") for i, op in enumerate(["Warp", "Beam", "Fold", "Beam"])]
    assert_refused(tmp_path, model_of(nodes, "y0"), "(Warp)", "Beam (2 nodes), Fold")


@pytest.mark.parametrize(
    ("op", "domain", "cause"),
    [
        ("Conv", "com.microsoft.nchwc", "saved this model for one x86 CPU"),
        ("Binarizer", "ai.onnx.ml", "leaves out classical machine learning"),
        ("Adam", "ai.onnx.preview.training", "leaves out training"),
        ("ImageDecoder", "", "leaves out image decoding"),
        ("StringSplit", "", "leaves out text"),
    ],
)
def test_what_is_left_out_on_purpose_says_so(tmp_path, op, domain, cause):
    assert_refused(tmp_path, model_of([node(op, "x", "y", domain=domain)], opset=20), cause)


def chain_of_calls(length, calls_each):
    functions = [function("F0", "v0", "r", [node("Neg", "v0", "r")])]
    for level in range(1, length):
        body = [call(f"F{level - 1}", f"v{i}", f"v{i + 1}") for i in range(calls_each)]
        functions.append(function(f"F{level}", "v0", f"v{calls_each}", body))
    return model_of([call(f"F{length - 1}", "x", "y")], functions=functions)


def nested_ifs(depth):
    """By hand, since protobuf itself stops at about 30."""

    def field(number, content):
        size, prefix = len(content), b""
        while size > 127:
            prefix, size = prefix + bytes([size & 127 | 128]), size >> 7
        return bytes([number << 3 | 2]) + prefix + bytes([size]) + content

    inner = graph([], "x").SerializeToString()
    head = node("If", "c", "y", else_branch=graph([], "x")).SerializeToString()
    top = model_of([], weights={"c": np.array(True)})
    for level in range(depth):
        rest = top.graph if level == depth - 1 else graph([], "y")
        then = field(5, field(1, b"then_branch") + field(6, inner))
        inner = field(1, head + then) + rest.SerializeToString()
    top.ClearField("graph")
    return top.SerializeToString() + field(7, inner)


def test_nesting_and_expansion_have_limits(tmp_path):
    assert command_on(tmp_path, "run", chain_of_calls(64, 1), x=X).returncode == 0
    assert command_on(tmp_path, "run", nested_ifs(64), x=X).returncode == 0
    assert_refused(tmp_path, chain_of_calls(65, 1), "limit, 64")
    assert_refused(tmp_path, nested_ifs(3000), "limit, 64")
    assert_refused(tmp_path, chain_of_calls(60, 2), "limit of 1000000 nodes")
    pair = [function(f, "a", "b", [call(g, "a", "b")]) for f, g in ("FG", "GF")]
    assert_refused(tmp_path, model_of([call("F", "x", "y")], functions=pair), "calls itself")


def test_a_cycle_through_a_branch_or_a_call_is_refused(tmp_path):
    nodes = [choose("c", "y", graph([node("Neg", "y", "r")], "r"), graph([], "x"))]
    assert_refused(tmp_path, model_of(nodes, weights={"c": np.array(True)}), "cycle")
    same = [function("Same", "a", "a", [])]
    assert_refused(tmp_path, model_of([call("Same", "y", "y")], functions=same), "cycle")


@pytest.mark.parametrize("size", [2**33, 2**39])
@pytest.mark.parametrize("op", ["ConstantOfShape", "Expand", "Tile", "Range", "sparse"])
def test_a_small_file_cannot_ask_for_a_vast_constant(tmp_path, op, size):
    weights = {"n": np.array([size]), "end": np.array(size), "one": np.array(1), "v": np.ones(1)}
    inputs = {"ConstantOfShape": "n", "Expand": "v n", "Tile": "v n", "Range": "one end one"}
    nodes = [node(op, inputs[op], "big")] if op in inputs else []
    model = model_of([*nodes, node("Neg", "big", "y")], weights=weights)
    if op == "sparse":
        parts = [numpy_helper.from_array(np.array([1]), name) for name in ("big", "")]
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [size]))
    result = command_on(tmp_path, "check", model)
    # A broadcast within the limit costs nothing until it runs.
    if size > 2**34 or op in ("Range", "sparse"):
        assert result.returncode == 2
        assert "limit" in result.stdout + result.stderr
        assert_refused(tmp_path, model, "limit")
    else:
        assert result.returncode in (0, 2)


def large_model(form, count):
    """About `count` nodes, from "x" to "y"."""
    steps = [(f"v{i}", f"v{i + 1}") for i in range(count // 3 if form == "ifs" else count)]
    weights = {"c": np.array(True)}
    if form == "ifs":
        nodes = [
            choose("c", b, *(graph([node(op, a, "r")], "r") for op in ("Neg", "Abs")))
            for a, b in steps
        ]
    else:
        weights |= {f"w{b}": np.float32(i) for i, (_, b) in enumerate(steps)}
        nodes = [node("Add", f"{'x' if form == 'fan' else a} w{b}", b) for a, b in steps]
    last = " ".join(b for _, b in steps) if form == "fan" else steps[-1][1]
    # In reverse, which is the worst order for anything that recurses.
    nodes = [node("Identity", "x", "v0"), *nodes, node("Concat", last, "y", axis=0)][::-1]
    return model_of(nodes, weights=weights)


@pytest.mark.parametrize("form", ["chain", "fan", "ifs"])
def test_memory_grows_linearly_with_the_graph_and_the_stack_does_not(tmp_path, form):
    np.save(tmp_path / "x.npy", X)
    peaks = []
    for count in (3, 4000, 16000):
        onnx.save(large_model(form, count), tmp_path / "m.onnx")
        peaks.append(peak_bytes("run", tmp_path / "m.onnx", "--input", tmp_path / "x.npy"))
    assert peaks[2] - peaks[0] < 6 * (peaks[1] - peaks[0])


def test_damaged_models_give_an_error_or_a_result(tmp_path):
    seeds = Cases(tmp_path / "seeds")
    for add in (add_nested_ifs, add_ifs_on_computed_values, add_functions, add_liberties):
        add(seeds)
    random = np.random.default_rng(5)
    for name in seeds.names:
        whole = np.fromfile(seeds.folder / name / "model.onnx", "u1")
        for trial in range(300):
            damaged = whole.copy()
            places = random.integers(0, len(whole), 1 + trial % 2)
            damaged[places] = random.choice(whole) if trial % 3 else random.integers(256)
            folder = tmp_path / f"damaged/{name}_{trial}"
            folder.mkdir(parents=True)
            damaged.tofile(folder / "model.onnx")
            (folder / "test_data_set_0").symlink_to(seeds.folder / name / "test_data_set_0")
    result = tercet("conform", "--onnx", tmp_path / "damaged", "--device", "cpu")
    assert result.returncode in (1, 2), result.stdout[-300:]
    assert len(result.stdout.split("\n")) == 300 * len(seeds.names) + 3


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_liberties_that_onnx_runtime_allows(tmp_path, device):
    cases = Cases(tmp_path)
    x = X.reshape(1, 2, 1, 3)
    for constant in ((), (1,)):
        cases.add_node("Squeeze", [x, np.int64([])], opset=13, constant=constant, expected=[X])
    model = model_of([node("Mul", "x k", "y")], inputs={"x": X, "k": np.array(0, "f4")})
    cases.add("scalar as a list of one", model, {"x": X, "k": np.float32([3])})
    cases.expect_to_pass(device)
