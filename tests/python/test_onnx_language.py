"""The operators of speech and language models, beside ONNX Runtime."""

from functools import partial

import numpy as np
import pytest
import tercet
from onnx_models import Cases, by_runtime, conform, make_model
from program import DEVICES, OPERATOR_DEVICES
from traces import events_named

from onnx import TensorProto, helper

MICROSOFT = {"domain": "com.microsoft", "opset": 21}


def noise(random, *shape):
    return random.uniform(-1, 1, shape).astype("f4")


def codes(random, *shape, dtype="u1"):
    return random.integers(0, 256, shape).astype(dtype)


def angle_tables(random, positions, pairs):
    angles = 3 * noise(random, positions, pairs)
    return [np.cos(angles), np.sin(angles)]


def add_group_query_attention(cases, random):
    def add(count, past, lengths, total=None, packs=False, extra=(), **more):
        batch = len(lengths)
        heads = [noise(random, batch, count, n * 16) for n in (4, 2, 2)]
        if packs:
            heads = [np.concatenate(heads, 2), None, None]
        pasts = [noise(random, batch, 2, past, 16) for _ in range(2)]
        tables = angle_tables(random, 40, 8) if more.get("do_rotary") else [None, None]
        timeline = [np.int32(lengths) - 1, np.int32(total or past + count)]
        operands = [*heads, *pasts, *timeline, *tables, *extra]
        more |= {"num_heads": 4, "kv_num_heads": 2}
        cases.add_node(
            "GroupQueryAttention", operands, outputs=3, constant=(7, 8), **MICROSOFT, **more
        )

    add(7, 0, [7, 7], do_rotary=1)
    add(1, 9, [10], packs=True, do_rotary=1, scale=0.3)
    add(3, 9, [12], do_rotary=1, rotary_interleaved=1)
    add(1, 9, [10, 6], do_rotary=1)  # A shorter sequence's new row goes over its padding.
    add(1, 20, [10], total=10)  # A past of fixed length.
    add(9, 0, [9], local_window_size=3, softcap=0.5)
    add(1, 9, [10], local_window_size=4)
    add(2, 5, [7], do_rotary=1, extra=[np.int64([[11, 30]]), noise(random, 1, 1, 2, 7)])


def add_rotary_embedding(cases, random):
    positions = random.integers(0, 20, (2, 3))
    for x, where, pairs, more in [
        (noise(random, 2, 3, 32), positions, 4, {}),
        (noise(random, 2, 4, 3, 8), np.int64([5]), 4, {"interleaved": 1}),
        (noise(random, 2, 3, 32), positions, 2, {"num_heads": 4, "rotary_embedding_dim": 4}),
    ]:
        operands = [x, where, *angle_tables(random, 20, pairs)]
        cases.add_node("RotaryEmbedding", operands, constant=(2, 3), **MICROSOFT, **more)


def add_multi_head_attention(cases, random):
    q, k, v = noise(random, 2, 3, 16), noise(random, 2, 5, 16), noise(random, 2, 5, 24)
    padding = np.int32([[1, 1, 1, 0, 1], [1, 1, 0, 0, 0]])
    more = {"num_heads": 2, **MICROSOFT}
    cases.add_node("MultiHeadAttention", [q, k, v, noise(random, 56), padding], **more)
    bias = noise(random, 1, 2, 3, 5)
    cases.add_node("MultiHeadAttention", [q, k, v, None, np.int32([4, 2]), bias], **more)
    cases.add_node("MultiHeadAttention", [q, *noise(random, 2, 2, 2, 5, 8)], scale=2.0, **more)
    operands = [q, *noise(random, 2, 2, 3, 16), None, None, None, *noise(random, 2, 2, 2, 4, 8)]
    cases.add_node("MultiHeadAttention", operands, outputs=3, unidirectional=1, **more)

    projection = [k, noise(random, 16, 48), noise(random, 48)]
    more["constant"] = (1, 2)
    for mask in (padding, np.int32([4, 2]), np.int32([4, 5, 1, 2]), np.tri(5, dtype="i4")[None]):
        mask = np.repeat(mask, 2, 0) if mask.ndim == 3 else mask
        cases.add_node("Attention", [*projection, mask], **more)
    cases.add_node("Attention", projection, qkv_hidden_sizes=[12, 12, 24], **more)
    past = noise(random, 2, 2, 2, 3, 8)
    cases.add_node("Attention", [*projection, None, past], outputs=2, unidirectional=1, **more)


def add_products_of_few_bits(cases, random):
    for bits, block, depth, rows, zero_points, level in [
        (4, 32, 96, 1, None, 0),
        (4, 16, 40, 3, "packed", 1),
        (4, 128, 256, 11, "floats", 0),
        (8, 32, 96, 2, "packed", 0),
        (4, 32, 96, 5, "packed", 4),
        (8, 64, 128, 1, None, 4),
    ]:
        blocks = -(-depth // block)
        a = noise(random, 2, rows, depth)[: 1 if rows == 1 else 2]
        if level == 4:  # Rounding these to bytes changes nothing.
            a = np.round(a * 127) / 128
            a[..., ::16] = 127 / 128
        given = {
            None: None,
            "packed": codes(random, 19, -(-blocks * bits // 8)),
            "floats": 7 + 3 * noise(random, 19, blocks),
        }[zero_points]
        weights = [
            codes(random, 19, blocks, block * bits // 8),
            noise(random, 19, blocks) / 2**bits,
        ]
        more = {"K": depth, "N": 19, "bits": bits, "block_size": block, "accuracy_level": level}
        operands = [a, *weights, given, None, noise(random, 19)]
        cases.add_node("MatMulNBits", operands, constant=range(1, 6), **MICROSOFT, **more)

    for bits, zero_points in [(4, None), (4, codes(random, 9, 2)), (8, codes(random, 9, 3))]:
        table = [codes(random, 9, 48 * bits // 8), np.int64([[8, 0], [-2, 3]]), noise(random, 9, 3)]
        more = {"bits": bits, "block_size": 16, **MICROSOFT}
        cases.add_node("GatherBlockQuantized", [*table, zero_points], constant=(0, 2, 3), **more)


def four_bit_tensor(random, name, element_type, *shape):
    data = codes(random, -(-np.prod(shape) // 2)).tobytes()
    return TensorProto(name=name, data_type=element_type, dims=shape, raw_data=data)


def add_quantized_weights(cases, random):
    """Each way in which a DequantizeLinear can stand before a product's weights."""
    x = {"x": noise(random, 3, 48)}
    for element_type, shape, scales, has_zero_points, more in [
        (TensorProto.INT4, (48, 7), (3, 7), False, {"axis": 0, "block_size": 16}),
        (TensorProto.UINT4, (7, 48), (7, 3), True, {"axis": 1, "block_size": 16}),
        (TensorProto.INT4, (48, 7), (7,), True, {"axis": 1}),
        (TensorProto.UINT4, (48, 7), (2, 7), True, {"axis": 0, "block_size": 32}),
        (TensorProto.INT8, (48, 7), (), False, {}),
        (TensorProto.UINT8, (7, 48), (7,), True, {"axis": 0}),
        (TensorProto.INT8, (48, 7), (48,), True, {"axis": 0}),
    ]:
        operands = ["codes", "scales", "zero_points"][: 2 + has_zero_points]
        nodes = [
            helper.make_node("DequantizeLinear", operands, ["w"], **more),
            helper.make_node("Gemm", ["x", "w"], ["y"], transB=int(shape[0] == 7)),
        ]
        weights = {"scales": np.asarray(noise(random, *scales) / 64)}
        model = make_model(nodes, x, ["y"], opset=21, weights=weights)
        for name, dims in [("codes", shape), ("zero_points", scales)][: 1 + has_zero_points]:
            tensor = four_bit_tensor(random, name, element_type, *dims)
            if element_type in (TensorProto.INT8, TensorProto.UINT8):
                tensor.raw_data = codes(random, *dims).tobytes()
            model.graph.initializer.append(tensor)
        cases.add(f"weights {element_type} {more}", model, x)

    indices = {"i": np.int64([4, 1, 1])}
    for element_type, operands in [(TensorProto.INT4, []), (TensorProto.UINT4, ["zeros"])]:
        more = {"domain": "com.microsoft", "block_size": 16}
        node = helper.make_node("GatherBlockQuantized", ["t", "i", "s", *operands], ["y"], **more)
        model = make_model([node], indices, ["y"], opset=21, weights={"s": noise(random, 5, 3)})
        model.graph.initializer.append(four_bit_tensor(random, "t", element_type, 5, 48))
        if operands:
            model.graph.initializer.append(four_bit_tensor(random, "zeros", element_type, 5, 3))
        cases.add(f"lookup {element_type}", model, indices)


def add_fused(cases, random):
    x, row = noise(random, 2, 3, 8), noise(random, 8)
    for op, operands in [("Gelu", [x]), ("BiasGelu", [x, row]), ("FastGelu", [x, row])]:
        cases.add_node(op, operands, **MICROSOFT)
    cases.add_node("QuickGelu", [x], alpha=1.3, **MICROSOFT)
    cases.add_node("SimplifiedLayerNormalization", [x, row], opset=21, epsilon=0.01)
    cases.add_node("SimplifiedLayerNormalization", [x, row], opset=21, outputs=2)
    for op, rows in [("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2)]:
        operands = [x, noise(random, 1, 3, 8), *noise(random, rows, 8)]
        names = [f"x{i}" for i in range(len(operands))]
        node = helper.make_node(op, names, ["y", "", "", "sum"], domain="com.microsoft")
        inputs = dict(zip(names, operands, strict=True))
        cases.add(op, make_model([node], inputs, ["y", "sum"], opset=21), inputs)

    convolution = [noise(random, 1, 3, 5, 5), noise(random, 4, 3, 3, 3), noise(random, 4)]
    more = {"activation": "Clip", "activation_params": [-0.5, 1.0], "pads": [1, 1, 1, 1]}
    cases.add_node("FusedConv", [*convolution, noise(random, 1, 4, 5, 5)], **MICROSOFT, **more)
    cases.add_node("FusedConv", convolution, activation="Relu", **MICROSOFT)
    more = {"activation": "LeakyRelu", "activation_alpha": 0.3, "transB": 1}
    cases.add_node("FusedGemm", [x[0], x[1], row[:3]], **MICROSOFT, **more)
    cases.add_node("FusedMatMul", [x, x], transB=1, alpha=0.5, **MICROSOFT)
    cases.add_node("FusedMatMul", [x, x], transA=1, transBatchA=1, transBatchB=1, **MICROSOFT)

    ids = [random.integers(0, n, (2, 3)).astype("i4") for n in (9, 2)]
    tables = [noise(random, n, 8) for n in (9, 5, 2)]
    operands = [*ids, *tables, row, row[::-1], np.int32([[1, 1, 1], [1, 0, 0]])]
    cases.add_node("EmbedLayerNormalization", operands, outputs=3, **MICROSOFT)

    weights, scales = codes(random, 8, 5), np.abs(noise(random, 5)) / 100
    operands = [x, weights, scales, codes(random, 5), row[:5]]
    cases.add_node("DynamicQuantizeMatMul", operands, constant=range(1, 5), **MICROSOFT)
    operands = [codes(random, 3, 8), weights, np.float32(0.02), scales, np.uint8(3), None, row[:5]]
    cases.add_node("MatMulIntegerToFloat", operands, constant=(1, 3), **MICROSOFT)


def add_quantized_lstm(cases, random):
    """It must give what an LSTM does with the weights that these stand for."""
    x, biases = noise(random, 4, 2, 5), noise(random, 1, 24)
    w, r = codes(random, 1, 5, 12, dtype="i1"), codes(random, 1, 3, 12, dtype="i1")
    w_scale, r_scale = np.abs(noise(random, 1, 12)) / 128, np.float32([0.004])
    floats = {
        "x": x,
        "w": (w * w_scale).swapaxes(1, 2),
        "r": r.swapaxes(1, 2) * r_scale,
        "b": biases,
    }
    node = helper.make_node("LSTM", list(floats), ["y"], hidden_size=3)
    expected = by_runtime(make_model([node], floats, ["y"], opset=21), floats)
    parameters = [w_scale, np.zeros((1, 12), "i1"), r_scale, np.int8([0])]
    operands = [x, w, r, biases, None, None, None, None, *parameters]
    more = {"hidden_size": 3, "constant": range(1, 12), "expected": expected}
    cases.add_node("DynamicQuantizeLSTM", operands, **MICROSOFT, **more)


def as_parts(numbers):
    return np.stack([numbers.real, numbers.imag], -1).astype("f4")


def add_transforms(cases, random):
    """Of one stage, of two and of three, and of lengths with a large prime factor."""
    for n in (1, 20, 400, 8192, 67, 202):
        x = noise(random, 2, n, 2) / np.float32(np.sqrt(n))
        z = x[..., 0] + 1j * x[..., 1].astype("f8")
        cases.add_node("DFT", [x], opset=17, expected=[as_parts(np.fft.fft(z))])
        expected = [as_parts(np.fft.rfft(z.real))]
        cases.add_node("DFT", [x[..., :1]], opset=20, onesided=1, expected=expected)
    x = noise(random, 5, 3, 2)
    z = x[..., 0] + 1j * x[..., 1]
    for n in (4, 131):
        operands = [x, np.int64(n), np.int64(0)]
        more = {"opset": 20, "inverse": 1, "constant": (1, 2)}
        cases.add_node("DFT", operands, expected=[as_parts(np.fft.ifft(z, n, 0))], **more)
        real = np.fft.irfft(z, n, 0)[..., None].astype("f4")
        cases.add_node("DFT", operands, onesided=1, expected=[real], **more)
    for step, length in [(5, 20), (7, 16), (20, 9)]:
        operands = [noise(random, 2, 61, 1), np.int64(step), noise(random, length)]
        cases.add_node("STFT", operands, opset=17, constant=(1, 2))


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    cases = Cases(tmp_path_factory.mktemp("language"))
    for add in (
        add_group_query_attention,
        add_rotary_embedding,
        add_multi_head_attention,
        add_products_of_few_bits,
        add_quantized_weights,
        add_fused,
        add_quantized_lstm,
        add_transforms,
    ):
        add(cases, np.random.default_rng(17))
    return cases


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_each_case_passes(cases, device):
    cases.expect_to_pass(device, "--atol", "1e-5")


def test_quantized_weights_stay_packed_where_they_have_blocks(tmp_path):
    cases = Cases(tmp_path)
    add_quantized_weights(cases, np.random.default_rng(0))
    packed = []
    for name in cases.names[:7]:
        session = tercet.InferenceSession(tmp_path / name / "model.onnx", "cpu")
        run = partial(session.run, None, {"x": np.ones((3, 48), "f4")})
        events, _ = events_named("block_quantized_matmul_float32", run, tmp_path)
        packed += [event["args"]["shapes"].split("int8")[1].split("]")[0][1:] for event in events]
    assert packed == ["7, 3, 8", "7, 3, 8", "7, 1, 24", "7, 1, 48", "7, 1, 48"]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("kind", "scales", "attributes", "table"),
    [
        (TensorProto.INT4, (9, 3), {"axis": 1, "block_size": 16}, "uint8[9, 1, 24]"),
        (TensorProto.UINT4, (9,), {"axis": 0}, "uint8[9, 1, 24]"),
        (TensorProto.INT8, (48,), {"axis": 1}, "int8[9, 48]"),
    ],
)
def test_a_lookup_dequantizes_only_its_rows(device, kind, scales, attributes, table, tmp_path):
    random = np.random.default_rng(0)
    ids = {"ids": np.array([[8, 0], [-2, 0]])}
    nodes = [
        helper.make_node("DequantizeLinear", ["w", "scales", "zeros"], ["floats"], **attributes),
        helper.make_node("Gather", ["floats", "ids"], ["y"]),
    ]
    model = make_model(nodes, ids, ["y"], opset=21, weights={"scales": noise(random, *scales)})
    for name, shape in (("w", (9, 48)), ("zeros", scales)):
        values = random.integers(0, 16, shape) - (0 if kind == TensorProto.UINT4 else 8)
        model.graph.initializer.append(helper.make_tensor(name, kind, shape, values))
    session = tercet.InferenceSession(model.SerializeToString(), device, strict=True)
    events, (y,) = events_named("gather", partial(session.run, None, ids), tmp_path)
    np.testing.assert_array_equal(y, by_runtime(model, ids)[0])
    tables = {event["args"].get("shapes", "").split("], ")[0] + "]" for event in events}
    assert table in tables
    assert "float32[9, 48]" not in tables


def test_a_skip_norm_gives_its_statistics():
    random = np.random.default_rng(0)
    feeds = {"x": noise(random, 2, 3, 8), "skip": noise(random, 2, 3, 8), "scale": noise(random, 8)}
    names = ["y", "mean", "inverse"]
    node = helper.make_node("SkipLayerNormalization", feeds, names, domain="com.microsoft")
    model = make_model([node], feeds, names, opset=21).SerializeToString()
    _, mean, inverse = tercet.InferenceSession(model, "cpu").run(None, feeds)
    total = feeds["x"] + feeds["skip"]
    np.testing.assert_allclose(mean, total.mean(-1, keepdims=True), atol=1e-6)
    np.testing.assert_allclose(inverse, 1 / total.std(-1, keepdims=True), rtol=1e-5)


def test_a_negative_real_bin_has_the_phase_that_pytorch_gives():
    """An exported atan2 gives +pi only if the imaginary part is above 0."""
    signal = {"x": np.tile(np.float32([-3, 1]), 20).reshape(1, 40, 1)}
    node = helper.make_node("STFT", ["x", "step", "", "length"], ["y"])
    weights = {"step": np.int64(5), "length": np.int64(20)}
    model = make_model([node], signal, ["y"], opset=17, weights=weights)
    (spectrum,) = tercet.InferenceSession(model.SerializeToString(), "cpu").run(None, signal)
    imaginary = spectrum[0, :, [0, 10], 1]
    assert ((imaginary > 0) & (imaginary < 1e-30)).all()


def test_bad_nodes_are_named(tmp_path):
    x = np.ones((1, 2, 16), "f4")
    packed = [np.ones((3, 1, 8), "u1"), np.ones((3, 1), "f4")]
    product = {"K": 16, "N": 3, "block_size": 16, **MICROSOFT}
    heads = {"num_heads": 2, "kv_num_heads": 2, **MICROSOFT}
    timeline = [None, None, np.int32([7]), np.int32(2)]
    bad = [
        ("MatMulNBits", [x[..., :8], *packed], product, "A has shape [1, 2, 8], but K is 16"),
        ("MatMulNBits", [x, *packed], product | {"block_size": 24}, "a multiple of 16"),
        ("MatMulNBits", [x, *packed], product | {"bits": 2}, "only 4 and 8 are supported"),
        ("GroupQueryAttention", [x, x, x, *timeline], heads, "seqlens_k has 7; it must be 0 to 1"),
        ("GroupQueryAttention", [x], heads | {"smooth_softmax": 1}, "smooth_softmax is not"),
        ("FusedGemm", [x[0], x[0].T], {"activation": "NonZero", **MICROSOFT}, "is no activation"),
        ("STFT", [x[..., :1], np.int64(1), x[0, 0]], {"opset": 17}, "less than a frame of 16"),
        ("DFT", [x[..., :1], np.int64(1 << 40)], {"opset": 17}, "it must be 1 to"),
    ]
    cases = Cases(tmp_path)
    for op, operands, attributes, _ in bad:
        cases.add_node(op, operands, expected=[x], **attributes)
    outcomes = conform(tmp_path, "cpu")
    for name, (*_, message) in zip(cases.names, bad, strict=True):
        assert outcomes[name][0] in ("BAD INPUT", "unsupported")
        assert message in outcomes[name][1]
