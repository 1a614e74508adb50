"""`tercet conform` on its own cases, and its report files."""

import json
from xml.etree import ElementTree

import pytest
from program import tercet

# Without the sizes at limits, which tests/conformance runs.
FILTERS = [f"--filter=exp/{cases}" for cases in ("float32/dense", "float32/s*", "float64/*")]


def test_every_device_is_checked_and_reported(tmp_path):
    files = {kind: tmp_path / f"report.{kind}" for kind in ("json", "junit", "html")}
    options = [f"--{kind}={path}" for kind, path in files.items()]
    result = tercet("conform", *FILTERS, *options)
    assert (result.returncode, result.stderr) == (0, "")
    devices = json.loads(files["json"].read_text())["devices"]
    assert {device["api"] for device in devices} == {"cpu", "opencl", "vulkan"}
    suites = ElementTree.parse(files["junit"]).getroot()
    for device, suite in zip(devices, suites, strict=True):
        outcomes = [case["outcome"] for case in device["cases"]]
        assert set(outcomes) == {"passed"} | ({"unsupported"} if device["api"] != "cpu" else set())
        assert 0.4 < device["worst_ulps"]["exp"] <= 4
        assert len(suite.findall("testcase")) == len(outcomes)
        assert len(suite.findall("testcase/skipped")) == outcomes.count("unsupported")
        assert device["driver"] in result.stdout
        assert device["driver"] in files["html"].read_text()


def test_a_baseline_may_be_the_file_that_is_written(tmp_path):
    path = tmp_path / "report.json"
    command = ["conform", "--device", "cpu", *FILTERS, "--json", path]
    assert tercet(*command).returncode == 0
    assert "Nothing differs" in tercet(*command, "--baseline", path).stdout
    path.write_text(path.read_text().replace('"passed"', '"failed"', 1))
    assert "failed -> passed" in tercet(*command, "--baseline", path).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--filter", "nothing"], 2, "no case matches"),
        (["--json", "/nonexistent/report.json"], 2, "folder is missing"),
        (["--baseline", __file__], 2, "not a valid report"),
        (["--device", "vulkan:99"], 3, "vulkan:99"),
        (["--full", "--onnx", "."], 2, "excludes"),
        (["--atol", "1"], 2, "requires --onnx"),
    ],
)
def test_a_slip_is_named_before_any_case_runs(arguments, status, cause):
    result = tercet("conform", *arguments)
    assert result.returncode == status
    assert cause in result.stderr
    assert "passed" not in result.stdout
