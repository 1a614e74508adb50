"""Attention as exporters write it, and a cache that is fed back."""

from functools import partial

import numpy as np
import pytest
import tercet
from onnx_models import by_runtime
from program import DEVICES
from test_new_shapes import model_from, session_of
from traces import events_named

HEADS, KEY_HEADS, SIZE = 4, 2, 8
# One layer of a Llama, as optimum exports it.
LAYER = f"""
(float[B, {HEADS}, S, {SIZE}] q, float[B, {KEY_HEADS}, S, {SIZE}] k, bool[B, 1, S, L] mask,
 float[B, 1, S, {SIZE}] cos, float[B, 1, S, {SIZE}] sin, float[B, {KEY_HEADS}, P, {SIZE}] past)
=> (y, present) {{
    low = Slice(k, start, middle, last) high = Slice(k, middle, end, last) minus = Neg(high)
    turned = Concat<axis = -1>(minus, low) a = Mul(k, cos) b = Mul(turned, sin) keys = Add(a, b)
    present = Concat<axis = -2>(past, keys)
    spaced = Unsqueeze(present, two) repeated = Expand(spaced, repeats)
    all = Reshape(repeated, heads) columns = Transpose<perm = [0, 1, 3, 2]>(all)
    left = Mul(q, root) right = Mul(columns, root) scores = MatMul(left, right)
    bias = Where(mask, nothing, hidden) masked = Add(scores, bias) soft = Softmax(masked)
    bad = IsNaN(soft) weights = Where(bad, nothing, soft) y = MatMul(weights, all)
}}"""
NUMBERS = {
    "start": [0],
    "middle": [SIZE // 2],
    "end": [2**62],
    "last": [-1],
    "two": [2],
    "repeats": [1, 1, HEADS // KEY_HEADS, 1, 1],
    "heads": [0, HEADS, -1, SIZE],
    "root": np.float32(0.6),
    "nothing": np.float32(0),
    "hidden": np.float32(-np.inf),
    "lowest": np.finfo("f4").min,
    "cap": np.float32(1.5),
}
MODEL = model_from(LAYER, **NUMBERS)


def noise(seed, *shape):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype("f4")


def request(past, seed, count=1):
    batch, _, length, _ = past.shape
    mask = np.tri(count, length + count, length, bool)
    return {
        "q": noise(seed, batch, HEADS, count, SIZE),
        "k": noise(seed + 1, batch, KEY_HEADS, count, SIZE),
        "mask": np.repeat(mask[None, None], batch, 0),
        "cos": noise(seed + 2, batch, 1, count, SIZE),
        "sin": noise(seed + 3, batch, 1, count, SIZE),
        "past": past,
    }


def step(session, past, seed, count=1):
    """The new cache. Both results must be ONNX Runtime's."""
    feeds = request(past, seed, count)
    outputs = session.run(None, feeds)
    for actual, expected in zip(outputs, by_runtime(MODEL, feeds), strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-5)
    return outputs[1]


def grown(session, steps, batch=1):
    caches = [step(session, np.zeros((batch, KEY_HEADS, 0, SIZE), "f4"), 0, count=5)]
    for seed in range(steps):
        caches.append(step(session, caches[-1], seed))
    return caches


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("device", DEVICES)
def test_a_cache_keeps_its_values_however_it_is_used(device, batch):
    session = session_of(MODEL, device, strict=True)
    caches = grown(session, 12, batch)
    saved = [each.copy() for each in caches]
    beams = [step(session, caches[-1], seed) for seed in (20, 30)]
    first_beam = beams[0].copy()
    for past in (*beams, caches[7], caches[0], caches[-1][:, :, :-2], caches[-1][::-1]):
        step(session, step(session, past, 40), 50, count=3)
    for cache, before in zip([*caches, beams[0]], [*saved, first_beam], strict=True):
        np.testing.assert_array_equal(cache, before)


def test_only_a_cache_that_was_fed_back_is_shared_and_so_read_only():
    session = session_of(MODEL)
    first, *later = grown(session, 3)
    assert first.flags.writeable
    assert first.flags.c_contiguous
    assert not np.shares_memory(first, later[0])
    assert np.shares_memory(later[1], later[2])
    assert not any(each.flags.writeable for each in later)
    again = step(session, later[-1].copy(), 1)
    assert again.flags.writeable
    assert again.flags.c_contiguous


def test_a_change_to_the_first_cache_counts():
    session = session_of(MODEL)
    (cache,) = grown(session, 0)
    cache[:, :, 1] = 0.25
    step(session, cache, 1)


@pytest.mark.parametrize("device", DEVICES)
def test_a_token_moves_only_its_own_rows(device, tmp_path):
    session = session_of(MODEL, device, strict=True)
    cache = step(session, np.zeros((1, KEY_HEADS, 0, SIZE), "f4"), 0, count=100)
    cache = step(session, cache, 1)
    events, _ = events_named("", lambda: step(session, cache, 2), tmp_path)
    kernels = [each["name"] for each in events if "shapes" in each.get("args", {})]
    assert set(kernels) == {
        "multiply_float32",
        "multiply_multiply_add_float32",
        "attention_float32",
    }
    moves = [each for each in events if each["name"] in ("upload", "download")]
    assert sum(each["args"]["bytes"] for each in moves) < cache.nbytes / 10


def test_later_conversations_compile_nothing(tmp_path):
    session = session_of(MODEL)
    grown(session, 70)
    assert events_named("compile stage", lambda: grown(session, 3), tmp_path)[0] == []


@pytest.mark.parametrize("device", DEVICES[1:])
def test_a_decoder_can_be_verified(device):
    grown(session_of(MODEL, device, verify=True), 2)


def test_a_decoder_in_float16_keeps_its_cache_whole():
    session = session_of(MODEL, precision="fp16")
    caches = [noise(0, 1, KEY_HEADS, 4, SIZE)]
    for seed in range(4):
        caches.append(session.run(None, request(caches[-1], seed))[1])
    np.testing.assert_array_equal(caches[-1][:, :, :4], caches[0])


@pytest.mark.parametrize(
    ("steps", "shape", "is_fused"),
    [
        ("t = Div(s, root) u = Add(bias, t)", (2, 3), True),
        ("t = Mul(root, s) u = Where(mask, t, hidden)", (2, 3), True),
        ("t = Where(mask, lowest, s) u = Add(t, bias)", (6,), True),
        ("a = Div(s, cap) b = Tanh(a) t = Mul(b, cap) u = Add(t, bias)", (2, 3), True),
        ("t = Where(mask, lowest, s) u = Where(mask, lowest, t)", (2, 3), True),
        ("t = Add(s, bias) u = Where(mask, lowest, t)", (2, 3), True),
        ("b = Where(mask, lowest, bias) t = Add(s, b) u = Where(mask, lowest, t)", (6,), True),
        ("u = Where(mask, s, cap)", (2, 3), False),
        ("t = Add(s, bias) u = Mul(t, root)", (2, 3), False),
    ],
)
def test_attention_is_found_where_that_changes_no_result(steps, shape, is_fused, tmp_path):
    """One row is all masked, which gives NaN or an even mean."""
    model = model_from(
        f"""(float[] q, float[] k, float[] v, bool[5, 7] mask, float[7] bias) => (y) {{
        s = MatMul(q, k) {steps} w = Softmax(u) y = MatMul(w, v) }}""",
        **NUMBERS,
    )
    feeds = {"q": noise(0, *shape, 5, 4), "k": noise(1, *shape, 4, 7), "v": noise(2, *shape, 7, 3)}
    feeds |= {"mask": np.tri(5, 7, -1, bool) ^ ("lowest" in steps), "bias": noise(3, 7)}
    events, (y,) = events_named("attention", lambda: session_of(model).run(None, feeds), tmp_path)
    assert bool(events) == is_fused
    np.testing.assert_allclose(y, by_runtime(model, feeds)[0], atol=1e-6)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("fill", ["hidden", "lowest"])
def test_a_filled_score_hides_a_key_that_is_nan(device, fill):
    model = model_from(
        f"""(float[2, 5, 4] q, float[2, 4, 7] k, float[2, 7, 3] v, bool[7] mask) => (y) {{
        s = MatMul(q, k) u = Where(mask, s, {fill}) w = Softmax(u) y = MatMul(w, v) }}""",
        **NUMBERS,
    )
    feeds = {"q": noise(0, 2, 5, 4), "k": noise(1, 2, 4, 7), "v": noise(2, 2, 7, 3)}
    feeds["mask"] = np.arange(7) != 2
    feeds["k"][:, :, 2] = np.nan
    (y,) = session_of(model, device, strict=True).run(None, feeds)
    np.testing.assert_allclose(y, by_runtime(model, feeds)[0], atol=1e-6, equal_nan=False)


@pytest.mark.parametrize("device", DEVICES)
def test_the_public_functions_follow_their_formulas(device):
    q, k, v = noise(0, 2, 4, 3, 6), noise(1, 2, 2, 9, 6), noise(2, 2, 2, 9, 5)
    mask, angles = noise(3, 3, 9), noise(4, 3, 2)
    scores = q @ np.repeat(k, 2, 1).swapaxes(2, 3) / np.sqrt(6) + mask
    weights = np.exp(scores) * (np.tri(3, 9, 6) - np.tri(3, 9, 2))
    expected = weights / weights.sum(-1, keepdims=True) @ np.repeat(v, 2, 1)
    operands = [tercet.Tensor(x).to(device) for x in (q, k, v, mask)]
    result = tercet.attention(*operands, is_causal=True, window=4)
    np.testing.assert_allclose(result.numpy(), expected, atol=1e-6)

    turned = (q[..., :2] + 1j * q[..., 2:4]) * np.exp(1j * angles)
    operands = [tercet.Tensor(x).to(device) for x in (q, np.cos(angles), np.sin(angles))]
    expected = np.concatenate([turned.real, turned.imag, q[..., 4:]], -1)
    np.testing.assert_allclose(tercet.rotary_embedding(*operands).numpy(), expected, atol=1e-6)
    with pytest.raises(tercet.InvalidArgumentError, match=r"attention: .* no multiple of the 2"):
        tercet.attention(q[:, :3], k, v)


def test_a_captured_attention_follows_each_runs_lengths():
    def causal(q, k):
        return tercet.attention(q, k, k, is_causal=True)

    examples = [noise(0, 1, 2, 3, 4), noise(1, 1, 1, 5, 4)]
    session = tercet.Session(tercet.Graph.capture(causal, examples, dynamic_axes=[[2], [2]]), "cpu")
    for queries, keys in [(2, 9), (11, 11)]:
        inputs = [noise(2, 1, 2, queries, 4), noise(3, 1, 1, keys, 4)]
        np.testing.assert_array_equal(session.run(inputs)[0].numpy(), causal(*inputs).numpy())


@pytest.mark.parametrize("weight_type", ["i1", "u1"])
@pytest.mark.parametrize("device", DEVICES[1:])
def test_a_dynamically_quantised_row_takes_one_dispatch(device, weight_type, tmp_path):
    random = np.random.default_rng(0)
    model = model_from(
        """(float[1, S, 70] x) => (y) {
        q, step, point = DynamicQuantizeLinear(x) sums = MatMulInteger(q, w, point, zeros)
        floats = Cast<to = 1>(sums) both = Mul(step, scales) y = Mul(floats, both) }""",
        w=random.integers(0, 256, (70, 9)).astype(weight_type),
        zeros=random.integers(0, 9, 9).astype(weight_type),
        scales=noise(1, 9) / 100,
    )
    session = session_of(model, device, strict=True)
    for rows in (1, 3):
        feeds = {"x": noise(rows, 1, rows, 70) + 0.3}
        session.run(None, feeds)
        events, (y,) = events_named("", partial(session.run, None, feeds), tmp_path)
        assert (sum("shapes" in each.get("args", {}) for each in events) == 1) == (rows == 1)
        np.testing.assert_allclose(y, session_of(model).run(None, feeds)[0], atol=2e-5)
