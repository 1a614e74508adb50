"""Values beyond float16's range or digits: in float16 models, and under `--precision fp16`."""

import numpy as np
import onnx.parser
import pytest
import tercet
from onnx_models import Cases, by_runtime
from program import OPERATOR_DEVICES

FORMULAS = {
    "rms norm": "s = Pow(x, two) m = ReduceMean<axes=[-1]>(s) e = Add(m, tiny) r = Sqrt(e) y = Div(x, r)",
    "by a reciprocal": "s = Mul(x, x) m = ReduceMean<axes=[-1]>(s) r = Sqrt(m) i = Reciprocal(r)"
    " n = Mul(x, i) y = Mul(n, two)",
    "layer norm": "u = ReduceMean<axes=[-1]>(x) d = Sub(x, u) s = Pow(d, two)"
    " v = ReduceMean<axes=[-1]>(s) e = Add(v, tiny) r = Sqrt(e) y = Div(d, r)",
    "unit length": "s = ReduceSumSquare<axes=[-1]>(x) r = Sqrt(s) y = Div(x, r)",
    "cosine": "z = Abs(x) p = Mul(x, z) d = ReduceSum(p, last) a = ReduceL2<axes=[-1]>(x)"
    " b = ReduceL2<axes=[-1]>(z) n = Mul(a, b) y = Div(d, n)",
    "softmax": "c = Clip(x, tiny, twenty) e = Exp(c) s = ReduceSum(e, last) y = Div(e, s)",
    "share of a sum": "a = Abs(x) b = Mul(a, twenty) s = ReduceSum(b, last) y = Div(b, s)",
    "length by a matmul": "a = Unsqueeze(x, middle) b = Unsqueeze(x, last) p = MatMul(a, b)"
    " q = Squeeze(p, last) r = Sqrt(q) y = Div(x, r)",
    "length by an einsum": 'p = Einsum<equation="ai,ai->a">(x, x) q = Unsqueeze(p, last)'
    " r = Sqrt(q) y = Div(x, r)",
    "cosines by a matmul": "z = Abs(x) t = Transpose(z) d = MatMul(z, t) a = ReduceL2<axes=[-1]>(x)"
    " b = Transpose(a) n = Mul(a, b) y = Div(d, n)",
    "a scaled square": "h = Div(x, two) s = Mul(h, x) e = Add(s, tiny) m = ReduceMean<axes=[-1]>(e)"
    " r = Sqrt(m) y = Div(x, r)",
    "a signed square": "a = Abs(x) p = Mul(a, x) s = Abs(p) m = ReduceMean<axes=[-1]>(s) r = Sqrt(m)"
    " y = Div(x, r)",
    "summed by a layer": "s = Mul(x, x) m = MatMul(s, ones) r = Sqrt(m) y = Div(x, r)",
    "through a reshape": "s = Mul(x, x) f = Transpose(s) m = ReduceMean<axes=[0]>(f)"
    " g = Transpose(m) r = Sqrt(g) y = Div(x, r)",
}


def model_of(formula, dtype):
    kind = {"f2": "float16", "f4": "float"}[dtype]
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 17]>
        test ({kind}[3, 64] x) => ({kind}[] y) 
            <int64[1] last = {{-1}}, int64[1] middle = {{1}}> {{ {formula} }}""")
    weights = {"two": 2, "twenty": 20, "tiny": 2**-13, "ones": np.ones((64, 64))}
    for name, value in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(value, dtype), name))
    return model


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_a_norm_is_that_of_the_float32_model(tmp_path, device):
    x = np.random.default_rng(0).normal(size=(3, 64)).astype("f2")
    x[1, 5] = 300
    x[2] *= 900
    cases = Cases(tmp_path)
    for name, formula in FORMULAS.items():
        (exact,) = by_runtime(model_of(formula, "f4"), {"x": x.astype("f4")})
        cases.add(name, model_of(formula, "f2"), {"x": x}, [exact.astype("f2")])
    cases.expect_to_pass(device, "--rtol", "2e-3", "--atol", "1e-6")


def test_a_cast_and_an_output_still_round(tmp_path):
    x = np.full((3, 64), 300, "f2")
    cases = Cases(tmp_path)
    cast = "f = Cast<to=1>(x) s = Mul(f, f) h = Cast<to=10>(s) y = Div(h, x)"
    for formula in (cast, "y = Mul(x, x)"):
        cases.add(formula, model_of(formula, "f2"), {"x": x}, [np.full_like(x, np.inf)])
    cases.expect_to_pass("cpu")


def test_only_the_layer_that_reads_a_square_is_float32():
    layers = "s = Mul(x, x) a = MatMul(s, ones) b = MatMul(a, ones) y = MatMul(b, ones)"
    session = tercet.InferenceSession(model_of(layers, "f2").SerializeToString(), device="cpu")
    tercet.start_trace()
    session.run(None, {"x": np.zeros((3, 64), "f2")})
    tercet.stop_trace()
    products = [each for each in tercet.kernel_profile() if "matmul" in each.name]
    assert sum(each.runs for each in products if "float32" in each.name) == 1
    assert sum(each.runs for each in products) == 3


NARROWED = {
    "a mask of the least float": (
        "t = Transpose(x) s = MatMul(x, t) m = Add(s, z) p = Softmax(m) y = MatMul(p, x)",
        np.triu(np.full((3, 3), np.finfo("f4").min), 1),
    ),
    "a row that is all masked": (
        "t = Transpose(x) s = MatMul(x, t) m = Add(s, z) p = Softmax(m) y = MatMul(p, x)",
        np.full((3, 3), -1e9) * [[0], [1], [0]],
    ),
    "a large input": ("a = MatMul(z, x) b = MatMul(a, ones) y = Div(b, a)", np.full((3, 3), 7e4)),
    "angles": (
        "a = MatMul(z, x) s = Sin(a) c = Cos(a) j = Concat<axis=0>(s, c) y = MatMul(j, ones)",
        [[998.39], [12.3], [501.7]] * np.eye(3),
    ),
    "rounding": (
        "a = MatMul(z, x) r = Round(a) d = Sub(a, r) y = Mul(d, d)",
        np.full((3, 3), 777.7),
    ),
}


def test_half_arithmetic_keeps_the_range_and_the_digits_that_count(tmp_path):
    x = np.random.default_rng(0).uniform(0.1, 1, (3, 64)).astype("f4")
    cases = Cases(tmp_path)
    for name, (formula, z) in NARROWED.items():
        model = model_of(formula, "f4")
        model.graph.input.append(onnx.helper.make_tensor_value_info("z", 1, (3, 3)))
        cases.add(name, model, {"x": x, "z": np.array(z, "f4")})
    cases.expect_to_pass("cpu", "--precision", "fp16", "--rtol", "2e-2", "--atol", "2e-2")
