"""tercet check --print-graph."""

import numpy as np
from onnx_graphs import X, body, model_of, node
from program import tercet

LISTING = r"""the graph:
    %1 = input "x" : float32[2, 3]
    %2 = Transpose(%1, perm=[1, 0])  # "turn"
    %0 = constant 0.5 : float32[]
    %3 = Mul(%2, %0)  # "first"
    %4 = Mul(%2, %0)  # "again"
    %5 = Add(%3, %4)  # "odd \"name\"\n"
    return [%5]

a stage of the graph, up to its end
  before the passes:
    %0 = input "x" : float32[2, 3]
    %1 = transpose(%0, permutation=[1, 0]) : float32[3, 2]  # "turn"
    %2 = constant 0.5 : float32[]
    %3 = multiply(%1, %2) : float32[3, 2]  # "first"
    %4 = multiply(%1, %2) : float32[3, 2]  # "again"
    %5 = add(%3, %4) : float32[3, 2]  # "odd \"name\"\n"
    return [%5]
  after them:
    %0 = input "x" : float32[2, 3]
    %1 = transpose(%0, permutation=[1, 0]) : float32[3, 2]  # "turn"
    %2 = constant 0.5 : float32[]
    %3 = multiply(%1, %2) : float32[3, 2]  # "first"
    %4 = add(%3, %3) : float32[3, 2]  # "odd \"name\"\n"
    return [%4]
  fused:
    $2 = add_float32+multiply_float32(input 0) : float32[3, 2] on cpu  # "first", "odd \"name\"\n"
    return [$2]
"""


def printed(folder, model, *options):
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    result = tercet("check", folder / "model.onnx", "--print-graph", *options)
    assert result.returncode == 0, result.stderr
    return result.stdout.partition("\n\n")[2]


def test_it_shows_the_operators_before_and_after_the_passes(tmp_path):
    nodes = [
        node("Transpose", "x", "t", name="turn", perm=[1, 0]),
        node("Mul", "t half", "a", name="first"),
        node("Mul", "t half", "b", name="again"),
        node("Add", "a b", "y", name='odd "name"\n'),
    ]
    model = model_of(nodes, weights={"half": np.array(0.5, "f4")})
    assert printed(tmp_path, model, "--device", "cpu") == LISTING


def test_it_follows_the_options_of_a_session(tmp_path):
    weights = {"w": np.ones((3, 300), "f4"), "v": np.ones((300, 2), "f4")}
    model = model_of([node("MatMul", "x w", "h"), node("MatMul", "h v", "y")], weights=weights)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "rows"
    text = printed(tmp_path, model, "--device", "vulkan", "--precision", "fp16", "--shape", "7x3")
    before, _, after = text.partition("after them:")
    assert "where 2 <= s0" in before
    assert "float32[s0, 300]" in before
    assert "float16[s0, 300] on vulkan:0" in after


def test_a_body_is_shown_once_for_all_its_trips(tmp_path):
    negation = body("i go s", [node("Neg", "s", "t")], "go t")
    loop = node("Loop", "n _ x", "y", name="again", body=negation)
    text = printed(tmp_path, model_of([loop], inputs={"x": X}, weights={"n": np.array(5)}))
    assert [line for line in text.splitlines() if line.startswith("a stage")] == [
        'a stage of the graph, up to node "again" (Loop)',
        'a stage of the body of node "again" (Loop), up to its end',
        "a stage of the graph, up to its end",
    ]
