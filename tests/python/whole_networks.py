"""Small whole networks with seeded weights."""

import numpy as np
import onnx.parser

from onnx import numpy_helper

CONVOLUTIONAL = """
    net (float[N, 3, 32, 32] x) => (float[] y) <float zero = {0}, float six = {6},
                                                float[4] doubled = {1, 1, 2, 2}> {
      a = Conv<strides=[2, 2], pads=[1, 1, 1, 1]>(x, stem, bias)
      b = BatchNormalization(a, gain, bias, bias, gain)
      c = Relu(b)
      d = Conv<group=16, pads=[1, 1, 1, 1]>(c, depthwise)
      e = Clip(d, zero, six)
      f = Conv(e, pointwise, bias)
      g = Add(f, c)
      h = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(g)
      i = Conv<pads=[1, 1, 1, 1]>(h, full)
      j = HardSwish(i)
      k = Resize<mode="linear">(j, , doubled)
      l = Concat<axis=1>(k, g)
      m = GlobalAveragePool(l)
      n = Flatten(m)
      o = Gemm<transB=1>(n, classes)
      y = Softmax(o)
    }"""
TRANSFORMER = """
    net (int64[N, T] x) => (float[] y) <int64[4] heads = {0, 0, 4, 8}, int64[3] merged = {0, 0, 32},
                                        float scale = {0.35}> {
      e = Gather(table, x)
      n = LayerNormalization(e, gain, bias)
      q = MatMul(n, wq) qh = Reshape(q, heads) qt = Transpose<perm=[0, 2, 1, 3]>(qh)
      k = MatMul(n, wk) kh = Reshape(k, heads) kt = Transpose<perm=[0, 2, 3, 1]>(kh)
      v = MatMul(n, wv) vh = Reshape(v, heads) vt = Transpose<perm=[0, 2, 1, 3]>(vh)
      s = MatMul(qt, kt) t = Mul(s, scale) p = Softmax(t)
      c = MatMul(p, vt) ct = Transpose<perm=[0, 2, 1, 3]>(c) a = Reshape(ct, merged)
      r = Add(a, e)
      u = MatMul(r, up) g = Gelu(u) d = MatMul(g, down) z = Add(d, r)
      y = LayerNormalization(z, gain, bias)
    }"""
RECURRENT = """
    net (float[T, 2, 8] x) => (float[] y) {
      all, h = LSTM<hidden_size=16, direction="bidirectional">(x, w, r)
      s = MatMul(h, head)
      y = Sigmoid(s)
    }"""
# Its scales are powers of two, so that no rounding can fall either way.
QUANTISED = """
    net (float[N, 8, 12, 12] x) => (float[] y) <float s = {0.03125}, float fine = {0.001953125},
                                                uint8 z = {128}> {
      xq = QuantizeLinear(x, s, z) a = DequantizeLinear(xq, s, z)
      w = DequantizeLinear(filters_q, fine)
      b = Conv<pads=[1, 1, 1, 1]>(a, w) c = Relu(b)
      cq = QuantizeLinear(c, s, z) d = DequantizeLinear(cq, s, z)
      p = MaxPool<kernel_shape=[4, 4], strides=[4, 4]>(d) f = Flatten(p)
      fq = QuantizeLinear(f, s, z) g = DequantizeLinear(fq, s, z)
      v = DequantizeLinear(classes_q, fine)
      y = MatMul(g, v)
    }"""

# Each has the shapes of its weights, and of its inputs in two runs.
NETWORKS = {
    "convolutional": (
        CONVOLUTIONAL,
        {"stem": (16, 3, 3, 3), "depthwise": (16, 1, 3, 3), "pointwise": (16, 16, 1, 1)}
        | {"full": (16, 16, 3, 3), "classes": (10, 32), "gain": (16,), "bias": (16,)},
        [(1, 3, 32, 32), (2, 3, 32, 32)],
    ),
    "transformer": (
        TRANSFORMER,
        {"table": (50, 32), "up": (32, 64), "down": (64, 32), "gain": (32,), "bias": (32,)}
        | dict.fromkeys(["wq", "wk", "wv"], (32, 32)),
        [(2, 12), (2, 20)],
    ),
    "recurrent": (RECURRENT, {"w": (2, 64, 8), "r": (2, 64, 16), "head": (16, 4)}, [(5, 2, 8)]),
    "quantised": (
        QUANTISED,
        {"filters_q": (16, 8, 3, 3), "classes_q": (144, 10)},
        [(2, 8, 12, 12)],
    ),
}


def weight(random, name, shape):
    if name.endswith("_q"):
        return random.integers(-60, 60, shape, "i1")
    values = random.uniform(0.5, 1.5, shape) if name == "gain" else random.normal(0, 0.2, shape)
    return values.astype("f4")


def network(name):
    """The model, and its input in each run."""
    text, weights, input_shapes = NETWORKS[name]
    random = np.random.default_rng(1)
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> {text}')
    for key, shape in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(weight(random, key, shape), key))
    if name == "transformer":
        return model, [random.integers(0, 50, shape) for shape in input_shapes]
    return model, [random.normal(size=shape).astype("f4") for shape in input_shapes]
