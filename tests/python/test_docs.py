"""The code in the README and the manual works, and their links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from onnx_models import make_model
from program import tercet

import onnx
from onnx import helper

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    chosen = [page for page in PAGES if blocks(page, language)]
    assert chosen
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    x = np.ones((2, 3), "f4")
    model = make_model([helper.make_node("Exp", ["input"], ["y"])], {"input": x}, ["y"], opset=17)
    onnx.save(model, tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", x)
    monkeypatch.chdir(tmp_path)


def test_the_cpp_compiles():
    source = '#include "docs_context.hpp"\n'
    for page in PAGES:
        for number, block in enumerate(blocks(page, "cpp")):
            body = re.sub("^#include <tercet/tercet.hpp>", "", block)
            source += f'#line 1 "{page.name}"\nvoid {page.stem}_{number}() {{\n{body}}}\n'
    assert source.count("void ") >= 8
    options = ["-std=c++20", "-fsyntax-only", "-DCL_TARGET_OPENCL_VERSION=120"]
    folders = [f"-I{ROOT}/include", f"-I{Path(__file__).parent}"]
    subprocess.run(["c++", *options, *folders, "-xc++", "-"], input=source, text=True, check=True)


def test_the_worked_example_is_the_librarys_own_code():
    (example,) = blocks(ROOT / "docs/adding-an-operator.md", r"c\+\+")
    assert example in (ROOT / "composites/shapes.cpp").read_text()


@pages_with("python")
def test_the_python_runs(page, readers_folder):
    code = "\n".join(blocks(page, "python"))
    exec(code, {})  # noqa: S102
    if "register_execution_provider_library" in code:
        onnxruntime.unregister_execution_provider_library("tercet")


@pages_with("cmake")
def test_the_cmake_is_that_of_the_project_that_tests_installing(page):
    tested = (ROOT / "tests/install/consumer/CMakeLists.txt").read_text()
    for line in "".join(blocks(page, "cmake")).splitlines():
        assert line in tested


@pages_with("sh")
def test_the_commands_run_and_the_scripts_exist(page, readers_folder):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True) or [""]
        if program.startswith(("scripts/", "benchmarks/")):
            assert (ROOT / program).exists()
        if Path(program).name != "tercet" or "$" in line:
            continue
        if arguments[0] == "conform" and "--onnx" not in arguments:
            arguments += ["--filter", "neg/float32/spec*"]  # Other tests run them all.
        result = tercet(*arguments)
        assert result.returncode == 0, line + result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!https:)([^)\s]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        text = (page.parent / (name or page.name)).read_text()
        headings = re.findall("^#+ (.*)", text, re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
        assert not anchor or anchor in anchors, link
