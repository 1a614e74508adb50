"""What a session does with requests whose shapes it has not seen."""

import numpy as np
import pytest
import tercet
from onnx_models import by_runtime
from program import DEVICES, assert_same_bits
from traces import events_named
from whole_networks import network

import onnx
from onnx import numpy_helper

SCALARS = {"zero": np.int64(0), "one": np.int64(1)}
LENGTH = "shape = Shape<start = -1>(x) n = Squeeze(shape)"


def model_from(text, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> test {text}')
    for name, array in (SCALARS | weights).items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    return model


def session_of(model, device="cpu", **options):
    return tercet.InferenceSession(model.SerializeToString(), device, 1, **options)


def rows(*shape):
    return {"x": np.random.default_rng(0).uniform(-1, 1, shape).astype("f4")}


def further_compilations(folder, model, requests):
    """After the first request. Each result must be ONNX Runtime's."""
    session = session_of(model)
    session.run(None, requests[0])
    events, results = events_named(
        "compile stage", lambda: [session.run(None, each) for each in requests[1:]], folder
    )
    for request, outputs in zip(requests[1:], results, strict=True):
        for ours, theirs in zip(outputs, by_runtime(model, request), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)
    return len(events)


def texts(model, batch, lengths):
    random = np.random.default_rng(0)
    return [{model.graph.input[0].name: random.integers(0, 50, (batch, n))} for n in lengths]


@pytest.mark.parametrize("batch", [1, 40])
def test_a_transformer_is_compiled_once(tmp_path, batch):
    model, _ = network("transformer")
    assert further_compilations(tmp_path, model, texts(model, batch, [19, 3, 33, 7, 50, 16])) == 0


@pytest.mark.parametrize("device", DEVICES[1:])
def test_a_new_length_compiles_no_shader_once_its_class_has_been_seen(device):
    """A product's shader depends on whether its extents are multiples of 2, 4 or 8."""
    model, _ = network("transformer")
    session = session_of(model, device, strict=True)
    for request in texts(model, 1, [33, 34, 36, 40]):
        session.run(None, request)
    compiled = session.session.device.counters().compiles
    for request in texts(model, 1, range(41, 64)):
        session.run(None, request)
    assert session.session.device.counters().compiles == compiled


def test_a_body_that_slices_by_its_counter_is_not_compiled_for_each_trip(tmp_path):
    model = model_from(
        f"""(float[n] x) => (float[] y) {{
            {LENGTH}
            y = Loop(n, "", first) <body = each (int64 i, bool go, float[] s) => (bool on, float[] t) {{
                start = Unsqueeze(i, axes)
                rest = Slice(x, start, shape)
                total = ReduceSum<keepdims = 0>(rest)
                t = Add(s, total)
                on = Identity(go)
            }}>
        }}""",
        first=np.float32(0),
        axes=[0],
    )
    assert further_compilations(tmp_path, model, [rows(400), rows(500), rows(300)]) <= 2


def test_a_count_that_depends_on_the_data_is_not_compiled_for_each_value(tmp_path):
    model = model_from(
        "(float[n] x) => (int64[1, m] y) { high = Greater(x, limit) y = NonZero(high) }",
        limit=np.float32(0.5),
    )
    assert further_compilations(tmp_path, model, [rows(n) for n in range(1100, 2000, 50)]) <= 1


def test_a_mask_of_constant_positions_pins_no_length(tmp_path):
    model = model_from(
        f"(float[n] x) => (bool[200] y) {{ {LENGTH} y = Less(positions, n) }}",
        positions=np.arange(200),
    )
    assert further_compilations(tmp_path, model, [rows(n) for n in range(10, 17)]) == 0


@pytest.mark.parametrize(
    "positions",
    [
        "at = Range(zero, n, one)",
        "up = Range(zero, n, one) at = Add(up, n)",
        "at = Slice(counting, axes, shape)",
        "at = Slice(shuffled, axes, shape)",
        "back = Neg(one) stop = Mul(back, n) at = Range(zero, stop, back)",
        "up = Range(zero, n, one) at = Sub(up, one)",
    ],
)
def test_a_table_is_read_at_each_requests_positions(tmp_path, positions):
    model = model_from(
        f"(float[n] x) => (float[n] y) {{ {LENGTH} {positions} e = Gather(table, at) y = Add(x, e) }}",
        table=rows(600)["x"],
        counting=np.arange(2, 300),
        shuffled=np.arange(298) ^ 1,
        axes=[0],
    )
    assert further_compilations(tmp_path, model, [rows(n) for n in (20, 7, 298, 100)]) == 0


@pytest.mark.parametrize("sign", ["Identity", "Neg"])
def test_a_request_beyond_a_table_is_refused_and_the_next_is_served(sign):
    model = model_from(
        f"""(float[n] x) => (float[n] y) {{
            {LENGTH} up = Range(zero, n, one) at = {sign}(up) e = Gather(table, at) y = Add(x, e) }}""",
        table=rows(64)["x"],
    )
    session = session_of(model)
    session.run(None, rows(10))
    with pytest.raises(tercet.InvalidArgumentError, match="Gather"):
        session.run(None, rows(70))
    assert_same_bits(session.run(None, rows(64))[0], by_runtime(model, rows(64))[0])


def test_a_weight_that_is_scaled_by_a_pinned_extent_is_a_constant(tmp_path):
    model = model_from(
        f"""(float[n, d] x) => (float[n, 64] y) {{
            {LENGTH} d = Cast<to = 1>(n) scaled = Div(w, d) y = MatMul(x, scaled) }}""",
        w=rows(48, 64)["x"],
    )
    session = session_of(model)
    session.run(None, rows(4, 48))
    kernels, _ = events_named("divide", lambda: session.run(None, rows(5, 48)), tmp_path)
    assert kernels == []
    assert events_named("divide", lambda: session_of(model).run(None, rows(5, 48)), tmp_path)[0]


@pytest.mark.parametrize(
    ("weights", "wanted"),
    [
        ("f = Cast<to = 1>(shape) g = Mul(f, f) r = Reciprocal(g) v = Expand(r, shape)", 4e-8),
        ("up = Range(zero, n, one) v = Cast<to = 1>(up)", 4999),
    ],
)
def test_float16_does_not_narrow_what_a_longer_request_makes_large_or_tiny(weights, wanted):
    text = f"(float[1, n] x) => (float[1] y) {{ {LENGTH} {weights} y = MatMul(x, v) }}"
    session = session_of(model_from(text), precision="fp16")
    session.run(None, rows(1, 4))
    last = np.eye(1, 5000, 4999, "f4")
    np.testing.assert_allclose(session.run(None, {"x": last})[0], wanted, rtol=1e-6)


@pytest.mark.parametrize("scaling", ["v = Div(x, f)", "r = Reciprocal(f) v = Mul(x, r)"])
def test_float16_does_not_narrow_a_quotient_by_a_length(scaling):
    model = model_from(
        f"""(float[n, 1, k] x) => (float[n, 1, 1] y) {{
            shape = Shape<end = 1>(x) f = Cast<to = 1>(shape) {scaling} y = MatMul(v, w) }}""",
        w=np.ones((1, 1), "f4"),
    )
    session = session_of(model, precision="fp16")
    session.run(None, rows(4, 1, 1))
    request = rows(100_000, 1, 1)
    np.testing.assert_allclose(session.run(None, request)[0], request["x"] / 100_000, rtol=1e-6)


def test_float64_positions_stay_on_the_host_across_stages():
    model = model_from(
        f"""(float[n] x) => (double[m] y) {{
            {LENGTH} up = Range(zero, n, one) positions = Cast<to = 11>(up)
            found = NonZero(x) count = Shape<start = 1>(found)
            some = Slice(positions, axes, count) y = Sin(some) }}""",
        axes=[0],
    )
    session = session_of(model, "vulkan", strict=True)
    for n in (5, 9):
        np.testing.assert_allclose(session.run(None, rows(n))[0], np.sin(np.arange(n)), atol=1e-12)


def test_a_formula_whose_terms_overflow_still_has_its_value():
    model = model_from(
        f"(float[n] x) => (int64 y) {{ {LENGTH} a = Sub(n, most) b = Mul(a, a) y = Mul(b, b) }}",
        most=np.int64(50_000),
    )
    session = session_of(model)
    assert [session.run(None, rows(n))[0] for n in (50_003, 50_005, 10)] == [81, 625, 49_990**4]


@pytest.mark.parametrize("tokens", [5, 20])
def test_a_map_after_many_small_products_has_the_bits_of_its_operators(tokens):
    x, mask = rows(300, tokens, 8)["x"], rows(300, 1, tokens)["x"]

    def scores(x, mask):
        return tercet.tanh(tercet.matmul(x, tercet.transpose(x, [0, 2, 1])) * 0.3) + mask

    tensors = [tercet.Tensor(x), tercet.Tensor(mask)]
    session = tercet.Session(tercet.Graph.capture(scores, tensors), "cpu")
    assert_same_bits(session.run(tensors)[0].numpy(), scores(*tensors).numpy())


NORMS = {
    "layer_norm": """mean = ReduceMean(x, last) d = Sub(x, mean) squares = Pow(d, two)
        v = ReduceMean(squares, last) e = Add(v, epsilon) root = Sqrt(e) unit = Div(d, root)
        scaled = Mul(unit, gain) y = Add(scaled, gain)""",
    "rms_norm": """squares = Pow(x, two) v = ReduceMean(squares, last) e = Add(v, epsilon)
        root = Sqrt(e) unit = Div(x, root) y = Mul(gain, unit)""",
}


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("axis", [-1, 0])
def test_a_norm_that_is_written_out_along_the_last_axis_is_one_kernel(tmp_path, norm, axis):
    weights = {"two": np.float32(2), "epsilon": np.float32(1e-3), "gain": rows(48)["x"]}
    model = model_from(
        f"(float[n, 48] x) => (float[n, 48] y) {{ {NORMS[norm]} }}", last=[axis], **weights
    )
    session = session_of(model)
    kernels, (got,) = events_named(norm, lambda: session.run(None, rows(9, 48)), tmp_path)
    assert len(kernels) == (axis == -1)
    np.testing.assert_allclose(got, by_runtime(model, rows(9, 48))[0], rtol=1e-5, atol=1e-6)
