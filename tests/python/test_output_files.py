"""What writing a file does to whatever is at its path, and beside it."""

import os
import stat
import subprocess

import numpy as np
import pytest
import tercet as module
from onnx_models import make_model
from program import PROGRAM, tercet

import onnx
from onnx import helper

X = np.arange(3, dtype="f4")


def run_model(folder, *options, outputs=("y",), environment=None):
    nodes = [helper.make_node("Neg", ["x"], [name]) for name in outputs]
    onnx.save(make_model(nodes, {"x": X}, outputs, opset=17), folder / "m.onnx")
    np.save(folder / "x.npy", X)
    command = ["run", folder / "m.onnx", "--input", folder / "x.npy", "--device", "cpu"]
    return tercet(*command, *options, environment=environment)


def complaint_of_writing(writer, path):
    if writer == "save_tensor":
        try:
            module.save_tensor(X, path)
        except module.InvalidFileError as error:
            return str(error)
        return ""
    if writer == "--output-dir":
        result = run_model(path.parents[1], writer, path.parent)
    elif writer == "--trace":
        result = run_model(path.parents[1], writer, path)
    elif writer == "TERCET_TRACE":
        result = run_model(path.parents[1], environment={writer: str(path)})
    else:
        result = tercet("conform", "--device", "cpu", "--filter", "neg/float32/dense", writer, path)
    assert result.returncode == (2 if result.stderr else 0)
    return result.stderr


each_writer = pytest.mark.parametrize(
    "writer",
    ["--json", "--html", "--junit", "--trace", "--output-dir", "TERCET_TRACE", "save_tensor"],
)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out/output_0.npy"


@each_writer
@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_followed(tmp_path, path, writer, exists):
    if exists:
        (tmp_path / "target").write_text("old")
    path.symlink_to("../target")
    assert complaint_of_writing(writer, path) == ""
    assert path.is_symlink()
    assert len((tmp_path / "target").read_bytes()) > len("old")


@each_writer
def test_a_pipe_or_a_device_is_left_alone(path, writer):
    os.mkfifo(path)
    assert "not a regular file" in complaint_of_writing(writer, path)
    assert stat.S_ISFIFO(path.lstat().st_mode)

    path.unlink()
    terminal = os.openpty()
    path.symlink_to(os.ttyname(terminal[1]))
    assert "not a regular file" in complaint_of_writing(writer, path)
    assert path.is_symlink() and path.is_char_device()
    assert list(path.parent.iterdir()) == [path]
    for end in terminal:
        os.close(end)


def test_an_application_is_told_of_a_trace_that_cannot_be_saved(tmp_path):
    environment = os.environ | {"TERCET_TRACE": str(tmp_path / "absent/t.json")}
    example = PROGRAM.with_name("tercet_quickstart")
    result = subprocess.run([example], env=environment, capture_output=True, text=True, check=True)
    assert "TERCET_TRACE" in result.stderr and "folder is missing" in result.stderr


def test_what_earlier_runs_left_is_removed_aloud(tmp_path):
    out = tmp_path / "out"
    assert run_model(tmp_path, "--output-dir", out, outputs=("y", "z")).stderr == ""
    with subprocess.Popen(["true"]) as killed:
        (out / f".tercet-{killed.pid}").mkdir()
        (out / f".tercet-{killed.pid}-0.tmp").touch()
    kept = {f".tercet-{os.getpid()}-0.tmp", "output_1.pb", "output_01.npy", "notes.txt"}
    for name in kept:
        (out / name).touch()

    complaints = run_model(tmp_path, "--output-dir", out).stderr
    assert {each.name for each in out.iterdir()} == kept | {"output_0.npy"}
    assert 'output_1.npy", which an earlier run left' in complaints
    assert complaints.count("which a killed run left") == 2
    assert 'output_1.pb" is not from this run' in complaints


def test_an_input_and_a_folder_of_the_users_stay(tmp_path):
    out = tmp_path / "out"
    run_model(tmp_path, "--output-dir", out, outputs=("y", "z"))
    (out / ".tercet-20240101").mkdir()
    (out / ".tercet-20240101/notes.txt").touch()
    run_model(tmp_path)
    given = ["--input", f"x={out}/../out/output_1.npy", "--device", "cpu"]
    result = tercet("run", tmp_path / "m.onnx", *given, "--output-dir", out)
    assert 'output_1.npy" is not from this run' in result.stderr
    assert (out / "output_1.npy").exists() and (out / ".tercet-20240101/notes.txt").exists()
