"""Gemm, Einsum, attention and the recurrent layers, beside ONNX Runtime and NumPy."""

import numpy as np
import pytest
from onnx_models import Cases, by_reference, conform
from program import OPERATOR_DEVICES

EQUATIONS = [
    ("ij,jk", [(3, 4), (4, 5)]),
    ("ba", [(3, 4)]),
    ("Ba,aA", [(3, 4), (4, 2)]),
    ("ii", [(4, 4)]),
    ("iji->j", [(3, 2, 3)]),
    ("iii->i", [(3, 3, 3)]),
    ("i,j->ji", [(3,), (4,)]),
    ("bhqd, bhkd -> bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
    ("bchw,kc->bkhw", [(2, 3, 4, 5), (6, 3)]),
    ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
    ("i...j,j->...i", [(2, 3, 4, 5), (5,)]),
    ("ij,jk,kl->li", [(2, 3), (3, 4), (4, 5)]),
    ("ij,ij,j->", [(2, 3), (2, 3), (3,)]),
    ("abc,d->b", [(2, 3, 4), (5,)]),
    ("ij,jk->ik", [(2, 1), (3, 4)]),
    ("ij,jk->ik", [(2, 0), (0, 4)]),
    (",i->i", [(), (3,)]),
]
GATES = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}  # Gates, and functions per direction.
FUNCTIONS = {
    "Tanh": (),
    "Sigmoid": (),
    "Softsign": (),
    "HardSigmoid": (0.3, 0.4),
    "ScaledTanh": (0.8, 1.2),
    "Affine": (0.1, 0.2),
    "LeakyRelu": (0.1,),
}


def noise(random, *shape):
    return random.uniform(-1, 1, shape).astype("f4")


def add_gemm(cases, random):
    for i, c_shape in enumerate([None, (), (5,), (3, 1), (1, 5), (3, 5)] * 2):
        a, b = noise(random, 3, 70), noise(random, 70, 5)
        flips = {"transA": i % 2, "transB": i // 2 % 2}
        a, b = (x.T if flip else x for x, flip in zip((a, b), flips.values(), strict=True))
        c = None if c_shape is None else noise(random, *c_shape)
        opset = 13 if c is None or i < 6 else 7
        scales = {"alpha": -0.5, "beta": 2.0} if i >= 6 else {}
        cases.add_node("Gemm", [a, b, c], opset=opset, constant=range(1, i % 4), **flips, **scales)
    a = np.array([[2**40 + 1, 3]], "i8")
    expected = [2 * a @ a.T[::-1] - 7]
    cases.add_node(
        "Gemm", [a, a.T[::-1], np.int64(7)], opset=13, alpha=2.0, beta=-1.0, expected=expected
    )
    rows = np.full((1, 4), 160, "f2")
    cases.add_node("Gemm", [rows, rows.T], opset=13, alpha=0.125, expected=[np.float16([[12800]])])


def add_einsum(cases, random):
    for equation, shapes in EQUATIONS:
        operands = [noise(random, *shape) + 2 for shape in shapes]
        expected = [np.einsum(equation, *operands)]
        cases.add_node("Einsum", operands, opset=12, equation=equation, expected=expected)


def recurrent_operands(random, op, directions, steps=4, batch=3, size=9):
    width = GATES[op][0] * size
    operands = [
        noise(random, steps, batch, 5),
        noise(random, directions, width, 5),
        noise(random, directions, width, size) / 2,
        noise(random, directions, 2 * width),
        random.integers(1, steps + 1, batch).astype("i4"),
        noise(random, directions, batch, size),
    ]
    if op == "LSTM":
        operands += [noise(random, directions, batch, size), noise(random, directions, 3 * size)]
    return operands


def add_recurrent(cases, random):
    for op, (_, function_count) in GATES.items():
        for i in range(6):
            direction = ["forward", "reverse", "bidirectional"][i % 3]
            directions = 2 if direction == "bidirectional" else 1
            operands = recurrent_operands(random, op, directions, steps=1 if i == 0 else 4)
            if i >= 3:
                operands[3:] = [x if random.random() < 0.5 else None for x in operands[3:]]
            more = {"direction": direction, "hidden_size": 9}
            if i == 1:
                more["clip"] = 0.7
            if i == 5:
                names = random.choice(list(FUNCTIONS), directions * function_count).tolist()
                more["activations"] = names
                for k, key in enumerate(["activation_alpha", "activation_beta"]):
                    if values := [FUNCTIONS[n][k] for n in names if len(FUNCTIONS[n]) > k]:
                        more[key] = values
            if op != "RNN":
                more["linear_before_reset" if op == "GRU" else "input_forget"] = i % 2
            outputs = 3 if op == "LSTM" else 2
            opset = [7, 14, 22][i // 2]
            cases.add_node(
                op, operands, opset=opset, outputs=outputs, constant=(1, 2, 3, 7), **more
            )
        operands = recurrent_operands(random, op, 1)
        operands[4][1] = 0  # An empty sequence.
        cases.add_node(op, operands, opset=14, outputs=outputs, hidden_size=9)


def add_attention(cases, random):
    q, k, v = noise(random, 2, 4, 3, 8), noise(random, 2, 2, 5, 8), noise(random, 2, 2, 5, 6)
    mask = np.array([[1, 0, 1, 1, 1], [1, 1, 0, 0, 1], [0, 1, 1, 0, 1]], bool)
    cases.add_node("Attention", [q, k, v, mask], opset=23, is_causal=1)
    cases.add_node("Attention", [q, k, v, mask[:, :3]], opset=24, expected=by_reference)
    cases.add_node("Attention", [q, k, v, mask & [[True], [False], [True]]], opset=23)
    past = [None, noise(random, 2, 2, 4, 8), noise(random, 2, 2, 4, 6)]
    cases.add_node(
        "Attention", [q, k, v, *past], opset=23, outputs=3, is_causal=1, expected=by_reference
    )


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    cases = Cases(tmp_path_factory.mktemp("sequences"))
    for add in (add_gemm, add_einsum, add_recurrent, add_attention):
        add(cases, np.random.default_rng(5))
    return cases


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_each_case_passes(cases, device):
    cases.expect_to_pass(device, "--atol", "1e-5")


def test_a_sequence_may_be_very_long(tmp_path):
    cases = Cases(tmp_path)
    operands = recurrent_operands(np.random.default_rng(1), "GRU", 2, steps=20_000, batch=1)
    more = {"direction": "bidirectional", "hidden_size": 9}
    cases.add_node("GRU", operands[:4], opset=14, outputs=2, constant=(1, 2, 3), **more)
    cases.expect_to_pass("cpu", "--atol", "1e-5")


def test_integers_may_be_scaled_by_a_fraction(tmp_path):
    cases = Cases(tmp_path)
    a = np.int32([[3, 4]])
    cases.add_node("Gemm", [a, a.T], opset=13, alpha=0.5, expected=[np.int32([[12]])])
    cases.expect_to_pass("cpu")


def test_bad_nodes_are_named(tmp_path):
    x = np.ones((2, 3), "f4")
    rnn = recurrent_operands(np.random.default_rng(0), "RNN", 1)
    bad = [
        ("Einsum", [x], {"equation": "i..j"}, "only letters and one ellipsis"),
        ("Einsum", [x], {"equation": "ij->k"}, "label k must occur in an input"),
        ("Einsum", [x], {"equation": "ii"}, "label i twice"),
        ("Einsum", [x], {"equation": "i"}, "does not fit its labels"),
        ("Einsum", [x, x], {"equation": "ij,jk"}, "label j has extents 3 and 2"),
        ("Gemm", [x, x.T, x], {}, "C has shape [2, 3], which does not broadcast to [2, 2]"),
        ("RNN", rnn, {"direction": "bidirectional"}, "W has shape [1, 9, 5]; it must be [2, 9, 5]"),
        ("RNN", rnn, {"activations": ["Cosine"]}, 'no activation "Cosine"'),
    ]
    cases = Cases(tmp_path)
    for op, operands, attributes, _ in bad:
        cases.add_node(op, operands, opset=14, expected=[x], **attributes)
    outcomes = conform(tmp_path, "cpu")
    for name, (*_, message) in zip(cases.names, bad, strict=True):
        assert outcomes[name][0] == "BAD INPUT"
        assert message in outcomes[name][1]
