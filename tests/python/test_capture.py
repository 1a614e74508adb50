"""Every public function, captured with dynamic axes, beside its direct call at other shapes."""

import itertools

import numpy as np
import pytest
import tercet as t
from program import assert_same_bits

EXAMPLES = [(2, 4, 4, 6), (1, 2, 1, 1)]
SHAPES = [*EXAMPLES, (1, 4, 8, 6), (2, 4, 8, 8), (3, 6, 5, 1), (2, 3, 2, 7), (0, 4, 4, 6)]
NO_OPERATORS = """check devices is_tracing kernel_profile load_onnx load_tensor save_tensor save_trace
    start_trace stop_trace from_scipy to_scipy from_torch to_torch"""


# Each of these makes an operand from a shape [N, C, H, W].
def floats(pick=tuple):
    return lambda shape: np.random.default_rng(shape).uniform(0.1, 2, pick(shape)).astype("f4")


def integers(pick=tuple, below=7, dtype="i4"):
    return lambda shape: np.random.default_rng(shape).integers(0, below, pick(shape)).astype(dtype)


def offsets(shape):
    return np.arange(shape[0] + 1, dtype="i4")


X, INTS, BOOLS, BYTES = floats(), integers(), integers(below=2, dtype=bool), integers(dtype="u1")
ROW, CHANNELS = floats(lambda s: s[3:]), floats(lambda s: s[1:2])
SIX_CHANNELS = floats(lambda s: (s[0], 6, *s[2:]))
ZEROS = integers(below=1)
FILTERS = floats(lambda s: (4, s[1], 3, 2))


def dense(x):
    return x.to_layout(t.Layout.Strided)


def as_is(names, *operands):
    return [(name, getattr(t, name), operands) for name in names.split()]


def given(names, operands, *arguments, **options):
    def bound(function):
        return lambda *tensors: function(*tensors, *arguments, **options)

    return [(name, bound(getattr(t, name)), operands) for name in names.split()]


CALLS = [
    *as_is("exp log sqrt recip abs neg sin cos tan sinh cosh tanh asin acos atan asinh acosh", X),
    *as_is("atanh ceil floor round erf sign isinf isnan copy contiguous transpose squeeze", X),
    *as_is("relu sigmoid hard_swish gelu gelu_tanh mish softplus softsign leaky_relu elu selu", X),
    *as_is("celu hard_sigmoid swish thresholded_relu shrink softmax log_softmax", X),
    *as_is("sum mean prod min max argmin argmax cumsum layer_norm rms_norm", X),
    *as_is("add subtract multiply divide divide_rounded pow fmod minimum maximum", X, ROW),
    *as_is("equal not_equal less less_equal greater greater_equal", ROW, X),
    *as_is("modulo bitwise_and bitwise_or bitwise_xor", INTS, INTS),
    *as_is("shift_left shift_right", BYTES, BYTES),
    *as_is("bitwise_not", INTS),
    *as_is("logical_not", BOOLS),
    *as_is("logical_and logical_or logical_xor", BOOLS, BOOLS),
    *as_is("where", BOOLS, X, ROW),
    *as_is("select", BOOLS, X, X),
    *as_is("select", integers(lambda s: s[:1], 2, bool), X, X),
    *as_is("clip", X, ROW, X),
    *given("cast", [X], "float16"),
    *given("sum mean prod min max", [X], (1, -1), True),
    *given("argmin argmax", [X], 2, select_last_index=True),
    *given("cumsum", [X], -1, exclusive=True, reverse=True),
    *given("top_k", [X], 2),
    *given("softmax log_softmax", [X], (1, 2)),
    *as_is("matmul", X, floats(lambda s: (s[3], s[1]))),
    *as_is("matmul", X, ROW),
    *as_is("matmul", ROW, floats(lambda s: (s[0], s[3], s[1]))),
    *as_is("integer_matmul", BYTES, integers(lambda s: (s[3], 3), dtype="i1")),
    *as_is(
        "integer_matmul",
        *(integers(pick, dtype="u1") for pick in (lambda s: s[2:], lambda s: (s[3], s[1]))),
        *(integers(pick, dtype="u1") for pick in (lambda s: (s[2], 1), lambda s: s[1:2])),
    ),
    *given("gather", [X, integers(lambda s: s[2:], 2)], 2),
    *given("gather_elements", [X, ZEROS], 3),
    *given("gather_nd", [X, integers(lambda s: (s[0], s[3], 2), 1)], 1),
    *given("scatter_elements", [X, ZEROS, X], 2, t.ScatterOp.Add),
    *as_is("scatter_nd", X, integers(lambda s: (1, 2), 1), floats(lambda s: (1, *s[2:]))),
    *(call for mode in t.PadMode for call in given("pad", [X], (0, 0, 2, -1), (0, 1, 0, 3), mode)),
    ("concat", lambda a, b: t.concat([a, b, a], -2), [X, X]),
    *given("reshape", [X], (2, -1)),
    *given("reshape", [X], (8, 24)),
    *given("transpose", [X], (0, 3, 1, 2)),
    *given("slice", [X], 2, 1, 100, 2),
    *given("slice", [X], 3, -1, -100, -1),
    *given("expand", [X], (3, 2, 1, 1, 6)),
    *given("squeeze", [X], 0),
    *given("unsqueeze", [X], (0, -1)),
    *as_is("layer_norm", X, ROW, ROW),
    *given("rms_norm", [X, floats(lambda s: s[2:])], (2, 3)),
    *as_is("attention", X, X, X),
    *given("attention", [X, X, X], is_causal=True, window=2),
    *as_is("rotary_embedding", X, *[floats(lambda s: (s[2], 1))] * 2),
    *given("group_norm", [X], 2),
    ("group_norm", lambda x, *more: t.group_norm(x, 2, *more), [X, CHANNELS, CHANNELS]),
    ("group_norm", lambda x, bias: t.group_norm(x, 1, None, bias), [X, CHANNELS]),
    *as_is("batch_norm", X, CHANNELS, CHANNELS),
    *as_is("batch_norm", X, CHANNELS, CHANNELS, CHANNELS, CHANNELS),
    *given("convolution", [X, FILTERS, floats(lambda s: 4)], strides=(2, 1), pads_end=(1, 1)),
    *as_is("integer_convolution", BYTES, integers(lambda s: (4, s[1], 1, 1), dtype="i1")),
    *given("transposed_convolution", [X, floats(lambda s: (s[1], 3, 2, 2))], strides=(2, 2)),
    *given(
        "transposed_convolution",
        [X, floats(lambda s: (s[1], 2, 3, s[0] + 1)), floats(lambda s: 4)],
        strides=(2, 3),
        pads_begin=(1, 0),
        output_padding=(1, 1),
        groups=2,
    ),
    *(call for op in t.PoolOp for call in given("pool", [X], op, (2, 3), ceil_mode=True)),
    *given("resize", [X], (2, 4, 5, 5)),
    *given("resize", [X], scales=(1, 1, 1.5, 2), interpolation=t.Interpolation.Linear),
    *as_is("quantize", X, ROW, integers(lambda s: s[3:], dtype="i1")),
    *as_is("dequantize", BYTES, ROW, integers(lambda s: s[3:], dtype="u1")),
    (
        "channel_blocked",
        lambda x: dense(t.channel_blocked(x, 4)),
        [floats(lambda s: (s[0], 1, *s[2:], 4))],
    ),
    ("to_layout", lambda x: dense(-t.copy(x).to_layout(t.Layout.Mkldnn, block=4)), [SIX_CHANNELS]),
]

ROWS = floats(lambda s: (s[0], s[3]))


def jagged(shape):
    return t.jagged(ROWS(shape), offsets(shape))


def blocked(shape):
    return t.Tensor(X(shape)).to_layout(t.Layout.Mkldnn, block=4)


def sparse(shape):
    first_rows = np.arange(6)[:, None] < shape[0]
    return t.Tensor(floats()((6, 6)) * first_rows).to_layout(t.Layout.Sparse)


# Their first axis alone is dynamic. A sparse tensor's shape is fixed, but not its count of entries.
LAYOUT_CALLS = [
    *as_is("to_padded", jagged),
    ("to_layout_of", lambda x: t.to_padded(t.to_layout_of(-t.to_padded(x), x)), [jagged]),
    ("coalesce", lambda x: dense(t.coalesce(x)), [sparse]),
    ("group_norm", lambda x: dense(t.group_norm(dense(x), 2)), [blocked]),
]
# A structure is made from the values of its offsets or indices, which a capture does not have.
NEED_VALUES = {
    "jagged": lambda values, starts: t.jagged(values, starts),
    "from_padded": lambda values, starts: t.from_padded(t.unsqueeze(values, 1), starts),
    "sparse_coo": lambda values, starts: t.sparse_coo(
        t.unsqueeze(starts, 0), t.cast(starts, "float32"), (3,)
    ),
    "sparse_compressed": lambda values, starts: t.sparse_compressed(
        t.Layout.SparseCsr, starts, t.slice(starts, 0, 0, 2), t.sum(values, 1), (2, 2)
    ),
}


def outcome(call, *arguments):
    """The results, or None for a refusal."""
    try:
        results = call(*arguments)
    except (t.InvalidArgumentError, t.UnsupportedError):
        return None
    return [each.numpy() for each in ([results] if isinstance(results, t.Tensor) else results)]


def expect_same_outcomes(function, makers, example, trials, dynamic_axes):
    examples = [make(example) for make in makers]
    graph = t.Graph.capture(function, examples, dynamic_axes=[dynamic_axes(x) for x in examples])
    session = t.Session(graph, "cpu")
    for shapes in trials:
        operands = [make(shape) for make, shape in zip(makers, shapes, strict=True)]
        direct, captured = outcome(function, *operands), outcome(session.run, operands)
        assert (direct is None) == (captured is None), f"captured at {example}, given {shapes}"
        for got, expected in zip(captured or [], direct or [], strict=True):
            assert_same_bits(got, expected)


@pytest.mark.parametrize(("name", "function", "makers"), CALLS, ids=[call[0] for call in CALLS])
def test_a_captured_function_keeps_no_extent_of_its_example(name, function, makers):
    # Each operand in turn is also of another shape than the rest, which most functions refuse.
    trials = [
        [odd if i == place else shape for i in range(len(makers))]
        for shape, odd, place in itertools.product(SHAPES, SHAPES[:5:2], range(-1, len(makers)))
    ]
    fitting = [s for s in EXAMPLES if outcome(function, *(make(s) for make in makers)) is not None]
    assert fitting
    for example in fitting:
        expect_same_outcomes(function, makers, example, trials, lambda x: list(range(x.ndim)))


@pytest.mark.parametrize(
    ("name", "function", "makers"), LAYOUT_CALLS, ids=[c[0] for c in LAYOUT_CALLS]
)
def test_nor_does_one_over_another_layout(name, function, makers):
    trials = [[(rows, *EXAMPLES[0][1:])] for rows in (1, 2, 5)]
    expect_same_outcomes(
        function, makers, EXAMPLES[0], trials, lambda x: [] if sparse in makers else [0]
    )


def test_a_blocked_layout_refuses_another_number_of_channels():
    def round_trip(x):
        return dense(x.to_layout(t.Layout.Mkldnn, block=4))

    graph = t.Graph.capture(round_trip, [X(SHAPES[0])], dynamic_axes=[[0, 1, 2, 3]])
    with pytest.raises(t.InvalidArgumentError, match="cannot be dynamic"):
        t.Session(graph, "cpu").run([SIX_CHANNELS(SHAPES[0])])


@pytest.mark.parametrize("name", NEED_VALUES)
def test_a_function_that_reads_values_cannot_be_captured(name):
    with pytest.raises(t.InvalidArgumentError, match="capture"):
        t.Graph.capture(NEED_VALUES[name], [ROWS(EXAMPLES[0]), offsets(EXAMPLES[0])])


def test_every_public_function_is_among_those():
    public = {n for n, f in vars(t).items() if callable(f) and n.islower() and n[0] != "_"}
    tried = {call[0] for call in CALLS + LAYOUT_CALLS} | set(NEED_VALUES)
    assert len(public) > 100
    assert public - tried == set(NO_OPERATORS.split())
