"""Finding a Mali's drivers, and bearing their quirks, with the libraries of tests/stand_ins."""

import json

import numpy as np
import pytest
from onnx_models import make_model
from program import PROGRAM, tercet

import onnx
from onnx import helper

STAND_INS = PROGRAM.parents[1] / "tests/stand_ins"
HARDWARE = {"opencl": "Mali-LODX r0p0", "vulkan": "Mali-G610"}
X = np.arange(12, dtype="f4").reshape(3, 4)


class Board:
    """A machine with one library of a Mali, beside the system's software drivers."""

    def __init__(self, folder, stand_in, quirk="", name="libmali.so.1"):
        (folder / name).symlink_to(STAND_INS / f"libtercet_stand_in_{stand_in}.so")
        self.folder = folder
        self.environment = {"LD_LIBRARY_PATH": f"{folder}:{STAND_INS}", "TERCET_QUIRK": quirk}

    def tercet(self, *arguments):
        return tercet(*arguments, environment=self.environment)

    def devices(self, api):
        result = self.tercet("devices", "--json")
        assert result.returncode == 0, result.stderr
        return [each for each in json.loads(result.stdout) if each["name"].startswith(api)]

    def model(self, nodes):
        onnx.save(make_model(nodes, {"x0": X}, nodes[-1].output, opset=17), self.folder / "m.onnx")
        np.save(self.folder / "x.npy", X)
        return [self.folder / "m.onnx", "--input", self.folder / "x.npy"]

    def run(self, *options):
        """Two kernels, whose result must be right. Returns what was complained of."""
        nodes = [
            helper.make_node("ReduceMax", ["x0"], ["x1"], axes=[1]),
            helper.make_node("Sub", ["x0", "x1"], ["x2"]),
        ]
        result = self.tercet("run", *self.model(nodes), "--output-dir", self.folder, *options)
        assert result.returncode == 0, result.stderr
        assert np.array_equal(np.load(self.folder / "output_0.npy"), X - X.max(1, keepdims=True))
        return result.stderr


@pytest.mark.parametrize(
    ("api", "stand_in", "name"),
    [
        ("opencl", "opencl", "libOpenCL.so"),
        ("opencl", "opencl", "libMaliOpenCL.so.1"),
        ("opencl", "opencl", "libmali.so.1"),
        ("opencl", "opencl", "libmali.so"),
        ("opencl", "opencl", "libGLES_mali.so"),
        ("opencl", "pixel", "libOpenCL-pixel.so"),
        ("vulkan", "vulkan", "libMaliVulkan.so.1"),
        ("vulkan", "vulkan", "libmali.so.1"),
        ("vulkan", "vulkan", "libmali.so"),
    ],
)
def test_a_malis_own_library_comes_before_the_loaders_software(tmp_path, api, stand_in, name):
    board = Board(tmp_path, stand_in, name=name)
    mali, *others = board.devices(api)
    assert (mali["name"], mali["hardware"]) == (f"{api}:0", HARDWARE[api])
    assert not mali["is_software"]
    assert others[-1]["is_software"]
    assert board.run("--device", api, "--strict") == ""


def test_a_machine_without_drivers_has_its_cpu(tmp_path):
    nothing = {"OCL_ICD_VENDORS": str(tmp_path), "VK_ICD_FILENAMES": str(tmp_path / "none.json")}
    result = tercet("devices", "--json", environment=nothing)
    assert [each["name"] for each in json.loads(result.stdout)] == ["cpu"]
    result = tercet("devices", "--device", "opencl", environment=nothing)
    assert result.returncode == 3
    assert "is its driver installed" in result.stderr


@pytest.mark.parametrize(
    ("api", "stand_in", "quirk"),
    [
        ("opencl", "vulkan", ""),  # Rockchip's builds without OpenCL.
        ("vulkan", "opencl", ""),
        ("opencl", "opencl", "broken"),
        ("opencl", "opencl", "no_int64"),
        ("opencl", "opencl", "no_nan"),
        ("vulkan", "vulkan", "broken"),
    ],
)
def test_an_unusable_library_hides_no_other(tmp_path, api, stand_in, quirk):
    names = [each["hardware"] for each in Board(tmp_path, stand_in, quirk).devices(api)]
    assert names
    assert HARDWARE[api] not in names


@pytest.mark.parametrize(
    ("api", "quirk"),
    [
        ("opencl", "no_deprecated_queries"),
        ("opencl", "short_of_memory"),
        ("vulkan", "old_manifest"),
        ("vulkan", "no_cached_memory"),
        ("vulkan", "cached_is_not_local"),
        ("vulkan", "four_bindings"),
    ],
)
def test_a_quirk_that_costs_nothing(tmp_path, api, quirk):
    board = Board(tmp_path, api, quirk)
    assert board.devices(api)[0]["hardware"] == HARDWARE[api]
    assert board.run("--device", api, "--strict") == ""


@pytest.mark.parametrize(
    ("api", "quirk", "cause"),
    [
        ("opencl", "few_registers", "the device can run only 2"),
        ("opencl", "short_axis", "the device allows 2"),
        ("opencl", "first_kernel_faults", "failed to run kernels"),
        ("vulkan", "watchdog", "lost the device"),
        ("opencl", "mesa_watchdog", "did not finish"),
        ("vulkan", "mesa_watchdog", "did not finish"),
    ],
)
def test_a_quirk_that_sends_the_work_to_the_cpu(tmp_path, api, quirk, cause):
    assert cause in Board(tmp_path, api, quirk).run("--device", api)


EXP = [helper.make_node("Exp", ["x0"], ["y"])]


def test_midgards_fma_is_not_used_nor_its_constant_arguments_used_up(tmp_path):
    filters = [f"--filter={op}/float32/dense" for op in ("exp", "tan")]
    result = Board(tmp_path, "opencl", "mesa_midgard").tercet(
        "conform", "--device=opencl", *filters
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "2 passed" in result.stdout


def test_verify_checks_the_gpu_that_auto_chooses(tmp_path):
    board = Board(tmp_path, "opencl", "wrong_fma")
    result = board.tercet("run", *board.model(EXP), "--verify")
    assert (result.returncode, "(Exp)" in result.stderr) == (1, True), result.stderr


def test_tracing_needs_no_profiling_queue(tmp_path):
    board = Board(tmp_path, "opencl", "mesa_no_profiling")
    assert board.run("--device", "opencl", "--strict", "--trace", tmp_path / "trace") == ""
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    assert {each["args"]["device"] for each in events if each.get("cat") == "kernel"} == {
        "opencl:0"
    }


@pytest.mark.parametrize(
    ("quirk", "device"), [("mesa_no_profiling", "opencl:0"), ("mesa_watchdog", "cpu")]
)
def test_bench_names_the_device_that_ran(tmp_path, quirk, device):
    board = Board(tmp_path, "opencl", quirk)
    result = board.tercet("bench", *board.model(EXP), "--device", "opencl", "--runs", "3")
    assert result.returncode == 0, result.stderr
    assert result.stdout.split()[0] == device


def test_arms_releases_are_told_apart(tmp_path):
    mali = Board(tmp_path, "opencl").devices("opencl")[0]
    assert mali["driver"] == "ARM Platform 3.0 v1.g13p0-01eac0"


def test_a_tuning_file_that_names_no_release_of_arms_holds(tmp_path):
    board, file = Board(tmp_path, "opencl"), tmp_path / "tuning.json"
    nodes = [helper.make_node("Gemm", ["x0", "x0"], ["y"], transB=1)]
    command = ["bench", *board.model(nodes), "--device", "opencl", "--runs", "1", "--tuning", file]
    device = {"api": "opencl", "hardware": HARDWARE["opencl"], "limits": ""}
    kernels = {"matmul_float32 [4, 4] strided[4, 4] -> [4, 4]": {"group": 32, "tile": [4, 4]}}
    for driver, holds in [("ARM Platform 3.0", True), ("ARM Platform 3.0 v1.g6p0", False)]:
        devices = [{"device": device | {"driver": driver}, "kernels": kernels}]
        file.write_text(json.dumps({"format": "tercet-tuning", "version": 1, "devices": devices}))
        assert ("has none of this model's kernels" not in board.tercet(*command).stderr) == holds


def test_rusticl_without_its_variable_is_pointed_out(tmp_path):
    board = Board(tmp_path, "opencl", "mesa_not_enabled")
    assert "RUSTICL_ENABLE=panfrost" in board.tercet("devices").stderr
    assert "RUSTICL_ENABLE=panfrost" in board.run()
    board.environment["RUSTICL_ENABLE"] = "panfrost"
    result = board.tercet("devices")
    assert (HARDWARE["opencl"] in result.stdout, result.stderr) == (True, "")


def test_a_device_that_may_lose_nan_says_so_and_keeps_the_rules(tmp_path):
    board = Board(tmp_path, "vulkan", "no_float_controls")
    assert [each["may_lose_nan"] for each in board.devices("vulkan")] == [True, False]
    assert "may lose NaN" in board.tercet("devices").stdout
    filters = [f"--filter=*/float32/*{word}*" for word in ("special", "nan", "inf")]
    result = board.tercet("conform", "--device", "vulkan", "--full", *filters)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_device_that_does_not_open_is_a_failure_in_the_report(tmp_path):
    board, report = Board(tmp_path, "opencl", "does_not_open"), tmp_path / "report.json"
    assert (
        board.tercet("conform", "--filter", "neg/float32/spec*", "--json", report).returncode == 3
    )
    mali = json.loads(report.read_text())["devices"][-1]
    assert mali["hardware"] == HARDWARE["opencl"]
    assert [(case["name"], case["outcome"]) for case in mali["cases"]] == [("open", "failed")]


def test_kernels_bear_arms_memory_and_old_compilers(tmp_path):
    filters = [f"--filter={op}/{kind}/*" for op in ("neg", "sum") for kind in ("float16", "int64")]
    result = Board(tmp_path, "vulkan").tercet("conform", "--device", "vulkan", *filters)
    assert result.returncode == 0, result.stdout + result.stderr
    assert HARDWARE["vulkan"] in result.stdout


def test_a_binary_is_saved_after_its_kernel_is_made(tmp_path):
    board = Board(tmp_path, "opencl")
    board.environment |= {"TERCET_CACHE": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert board.run("--device", "opencl", "--strict") == ""
    assert any(path.is_file() for path in (tmp_path / "cache/tercet").rglob("*"))


def test_profiling_stops_before_arms_driver_would_abort(tmp_path):
    board = Board(tmp_path, "opencl")
    nodes = [helper.make_node("Softmax", [f"x{i}"], [f"x{i + 1}"]) for i in range(500)]
    options = ["--device", "opencl", "--strict", "--runs", "660", "--trace", tmp_path / "trace"]
    result = board.tercet("bench", *board.model(nodes), *options)
    assert result.returncode == 0, result.stderr


def test_a_report_keeps_failed_kernels_off_its_own_device_alone(tmp_path):
    board, report = Board(tmp_path, "opencl", "few_registers"), tmp_path / "report.json"
    options = ["--device", "opencl", "--filter", "subtract/float32/spec*", "--json", report]
    assert board.tercet("conform", *options).returncode == 1
    board.environment["TERCET_QUIRK"] = ""
    complaints = board.run("--device", "opencl", "--avoid", report)
    assert "(Sub) ran on the CPU: subtract_float32 is on the list of kernels to avoid" in complaints
    assert "only the cases that --filter chose" in complaints
    assert "ReduceMax" not in complaints

    report.write_text(report.read_text().replace(" v1.g13p0-01eac0", ""))
    assert "(Sub) ran on the CPU" in board.run("--device", "opencl", "--avoid", report)

    report.write_text(report.read_text().replace('"driver": "', '"driver": "An older '))
    assert "says nothing of" in board.run("--device", "opencl", "--strict", "--avoid", report)
