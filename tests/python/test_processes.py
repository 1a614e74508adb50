"""Sessions across fork(), and Ctrl-C. Each test is a Python program of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import tercet
from onnx_graphs import body, model_of, node
from program import DEVICES

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import tercet

x = np.ones((256, 256), "f4")
graph = tercet.Graph.capture(lambda t: -(t + t), [x], dynamic_axes=[[0]])

def is_right(session, rows=256):
    return (session.run([np.ones((rows, 256), "f4")])[0].numpy() == -2).all()

def in_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        work()
        sys.exit()  # So that destructors and exit handlers run too.
    assert os.waitpid(child, 0)[1] == 0
"""


def run_program(text):
    environment = os.environ | {"PYTHONPATH": str(Path(tercet.__file__).parents[1])}
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(text)]
    result = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=600, check=False
    )
    assert result.returncode == 0, result.stderr


def test_a_child_uses_a_cpu_session_that_another_thread_was_planning():
    run_program("""
        def long_chain(t):
            for _ in range(150):
                t = tercet.maximum(t, t * 0)
            return -(t + t)

        session = tercet.Session(tercet.Graph.capture(long_chain, [x], dynamic_axes=[[0]]), "cpu", 3)

        def plan_for_ever():
            while not has_ended:
                for rows in range(1, 100):
                    assert is_right(session, rows)

        def work():
            assert is_right(session) and is_right(session, 7)

        has_ended = False
        planner = threading.Thread(target=plan_for_ever, daemon=True)
        planner.start()
        for _ in range(8):
            time.sleep(0.01)
            in_child(work)
        has_ended = True
        planner.join()
    """)


@pytest.mark.parametrize("device", DEVICES[1:])
def test_a_child_finds_an_inherited_gpu_failed(device):
    run_program(f"""
        lenient, strict = (tercet.Session(graph, "{device}", strict=s) for s in (False, True))
        assert is_right(lenient) and is_right(strict)
        held = -tercet.Tensor(x).to("{device}")

        def work():
            assert is_right(lenient) and "fork()" in lenient.warnings()[0]
            for use in (lambda: is_right(strict), held.numpy, lambda: tercet.Device("{device}")):
                try:
                    use()
                    sys.exit("no error")
                except tercet.Error as error:
                    assert "fork()" in str(error), error
            assert [each.name for each in tercet.devices()] == ["cpu"]
            assert "fork()" in tercet.Session(graph, "auto").warnings()[0]
            # The child's threads must not pass for the driver's, which that joins at exit.
            assert is_right(tercet.Session(graph, "cpu", 16), rows=4096)

        in_child(work)
        assert is_right(strict) and (held.numpy() == -1).all()
    """)


@pytest.mark.parametrize("device", DEVICES[1:])
def test_a_child_may_be_the_first_to_open_a_gpu(device):
    run_program(f"""
        def work():
            assert is_right(tercet.Session(graph, "{device}", strict=True))

        assert is_right(tercet.Session(graph, "cpu"))
        in_child(work)
    """)


@pytest.mark.parametrize("device", DEVICES)
def test_ctrl_c_ends_a_run_between_kernels(device):
    size = {"cpu": 768, "opencl": 256, "vulkan": 96}[device]  # Milliseconds for each product.
    run_program(f"""
        def many_products(t):
            for _ in range(3000):
                t = t @ t
            return t

        products = tercet.Graph.capture(many_products, [x], dynamic_axes=[[0, 1]])
        session = tercet.Session(products, "{device}", 1)
        small = np.eye(8, dtype="f4")
        session.run([small])
        tercet.start_trace()

        def interrupt_once_kernels_run():
            while not tercet.kernel_profile():
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt_once_kernels_run).start()
        try:
            session.run([np.eye({size}, dtype="f4")])
            sys.exit("the run ended by itself")
        except KeyboardInterrupt:
            assert sum(kernel.runs for kernel in tercet.kernel_profile()) < 3000
        tercet.stop_trace()
        assert (session.run([small])[0].numpy() == small).all()
    """)


@pytest.mark.parametrize("device", DEVICES)
def test_ctrl_c_ends_an_endless_loop(tmp_path, device):
    endless = node("Loop", "_ _ x", "y", body=body("i go s", [node("Neg", "s", "t")], "go t"))
    (tmp_path / "model.onnx").write_bytes(model_of([endless]).SerializeToString())
    run_program(f"""
        session = tercet.Session(tercet.load_onnx("{tmp_path}/model.onnx"), "{device}", 1)
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            session.run([np.ones((2, 3), "f4")])
            sys.exit("the run ended by itself")
        except KeyboardInterrupt:
            pass
    """)
