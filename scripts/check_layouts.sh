#!/usr/bin/env bash
# Checks that the sparse and jagged layouts have the same arrays as SciPy's and PyTorch's.
source "$(dirname "$0")/setup.sh"

install_packages "${build_packages[@]}"
install_python_packages build/exporters scripts/models/requirements.txt
build release -DTERCET_BENCHMARKS=ON

step "Comparing"
build/exporters/bin/python benchmarks/compare_layouts.py
