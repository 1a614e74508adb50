#!/usr/bin/env bash
# Checks that the sparse and jagged layouts have the same arrays as SciPy's and PyTorch's, and
# that the Python module converts PyTorch's tensors.
source "$(dirname "$0")/setup.sh"

install_packages "${build_packages[@]}" "${driver_packages[@]}" python3-dev
install_python_packages
install_python_packages build/exporters scripts/models/requirements.txt
build_with_python -DTERCET_TESTS=OFF

step "Comparing"
build/exporters/bin/python -m pytest -q -p no:cacheprovider tests/torch
