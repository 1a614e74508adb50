#!/usr/bin/env bash
# Installs seven libraries that are written for ONNX Runtime, and checks that each gives the same
# results on tercet.onnxruntime. Arguments name the devices; the default is the CPU.
source "$(dirname "$0")/setup.sh"

install_packages "${build_packages[@]}" "${driver_packages[@]}" python3-dev
install_python_packages
install_python_packages build/libraries scripts/libraries/requirements.txt

step "Building"
cmake --preset release --log-level=WARNING -DTERCET_PYTHON=ON -DPython_EXECUTABLE="$PWD/$venv/bin/python"
cmake --build build --target tercet_python_stub

step "Checking"
PYTHONPATH=build/python/package build/libraries/bin/python scripts/libraries/run_each.py "$@"
