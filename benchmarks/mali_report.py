"""Compiles Tercet's GPU programs with Mesa's Mali compilers, and writes docs/mali.md's tables."""

import argparse
import tempfile
from pathlib import Path

import tercet
from harness.mali import (
    FULL_OCCUPANCY_REGISTERS,
    G610,
    RUSTICL_G610,
    TARGETS,
    Program,
    Target,
    compile_work,
    faults_of,
)
from harness.mali_code import Code
from harness.mali_counts import executed
from harness.mali_layers import DENSE_MAPS, LAYERS, Layer, write_dense_maps
from harness.mali_ncnn import ncnn_hot_loop
from harness.page import grid
from harness.places import ROOT
from harness.sessions import load_feeds, model_folders

PAGE = ROOT / "docs/mali.md"
BEGIN = "<!-- benchmarks/run.sh mali writes all below. -->\n"
MODELS = ("fastestdet", "ultraface", "mobilenetv2", "resnet18", "detector", "minilm")


def product_code(target: Target, layer: Layer, faults: list[str]) -> Code:
    with tempfile.TemporaryDirectory() as folder:
        programs, _ = compile_work(target, f"{layer.precision}_direct", *layer.write(Path(folder)))
    faults += [f"{target.name}: {fault}" for fault in faults_of(programs)]
    return [each for each in programs if each.is_product][-1].code


def layer_table(faults: list[str]) -> str:
    rows = []
    for layer in LAYERS:
        code = product_code(G610, layer, faults)
        plain, *masked = (f"{loop.cost:.2f}" for loop in code.hot_loops)
        peer = ncnn_hot_loop(layer)
        on_rusticl = product_code(RUSTICL_G610, layer, faults).hot_loops[0].cost
        cells = [
            plain,
            "".join(masked),
            f"{on_rusticl:.2f}",
            f"{peer.cost:.2f}" if peer else "",
            f"{layer.target}",
        ]
        rows.append([layer.label, *cells, f"{code.registers}"])
    return grid(
        [
            "Hot loop on a G610",
            "Inside",
            "At an edge",
            "Inside, by Rusticl",
            "ncnn",
            "Target",
            "Registers",
        ],
        rows,
    )


def dense_map_note(faults: list[str]) -> str:
    most = []
    for dtype in ("float32", "float16"):
        with tempfile.TemporaryDirectory() as folder:
            programs, _ = compile_work(G610, "float32", *write_dense_maps(Path(folder), dtype))
        faults += faults_of(programs)
        most.append(f"{max(each.code.registers for each in programs)} in {dtype}")
    return (
        f"Dense maps ({', '.join(DENSE_MAPS)}) take at most so many registers: {', '.join(most)}.\n"
    )


def multiply_adds_of(folder: Path) -> float:
    tercet.start_trace()
    tercet.InferenceSession(folder / "model.onnx", "cpu").run(None, load_feeds(folder))
    tercet.stop_trace()
    kernels = tercet.kernel_profile()
    return sum(each.flops for each in kernels if "matmul" in each.name or "conv" in each.name) / 2


def model_table(faults: list[str]) -> str:
    folders = {folder.name: folder for folder in model_folders()}
    rows = []
    for name in filter(folders.__contains__, MODELS):
        rows.append([name])
        quantised = folders.get(f"{name}_qdq") or folders.get(f"{name}_int8")
        for folder, precision in (
            (folders[name], "float32"),
            (folders[name], "float16"),
            (quantised, "int8"),
        ):
            if folder is None:
                rows[-1].append("")
                continue
            inputs = sorted(folder.glob("test_data_set_0/input_*.pb"))
            programs, dispatches = compile_work(G610, precision, folder / "model.onnx", *inputs)
            faults += faults_of(programs)
            cost = sum(map(executed, dispatches)) / multiply_adds_of(folders[name])
            rows[-1].append(f"{cost:.2f} ({len(dispatches)})")
    return grid(["Whole model on a G610 (dispatches)", "float32", "float16", "int8"], rows)


def target_row(name: str, programs: list[Program]) -> list[str]:
    most = 4 if name.endswith("t860") else FULL_OCCUPANCY_REGISTERS  # Midgard's are vectors.
    counts = (
        len(programs),
        sum(each.code.registers <= most for each in programs),
        sum(each.code.spills > 0 for each in programs),
        sum(bool(each.code.errors) for each in programs),
    )
    return [name, *map(str, counts)]


def case_table(every: dict[str, int], faults: list[str]) -> str:
    rows = []
    for target in TARGETS:
        step = every[target.api]
        programs, _ = compile_work(target, "cases", step)
        faults += [f"{target.name}: {fault}" for fault in faults_of(programs)]
        rows.append(
            target_row(target.name + (f", one case in {step}" if step > 1 else ""), programs)
        )
    return grid(
        ["Conformance cases", "Programs", "At full occupancy", "With spills", "Rejected"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser("benchmarks/run.sh mali", description=__doc__)
    parser.add_argument("--panvk-every", type=int, default=1, help="take one of so many cases")
    parser.add_argument("--rusticl-every", type=int, default=1, help="the same; it is far slower")
    arguments = parser.parse_args()
    every = {"vulkan": arguments.panvk_every, "opencl": arguments.rusticl_every}
    faults: list[str] = []
    tables = [
        layer_table(faults),
        dense_map_note(faults),
        model_table(faults),
        case_table(every, faults),
    ]
    print(*tables, *faults, sep="\n")
    PAGE.write_text("\n".join([PAGE.read_text().partition(BEGIN)[0] + BEGIN, *tables]))
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
