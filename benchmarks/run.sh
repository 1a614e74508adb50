#!/usr/bin/env bash
# Installs what is missing, builds, and times the core operators beside ONNX Runtime and NumPy.
# Arguments go to core_operators.py. With none, the other benchmarks run too.
source "$(dirname "$0")/../scripts/setup.sh"

install_packages "${build_packages[@]}"
install_python_packages
build release -DTERCET_TESTS=OFF -DTERCET_BENCHMARKS=ON

step "Devices"
build/bin/tercet devices --device cpu
step "Timing"
# These would hold NumPy's matmul to an older processor's kernel.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
$venv/bin/python benchmarks/core_operators.py "$@"
if (($# == 0)); then
  step "Select and cast beside a copy"
  build/bin/tercet_bandwidth
  step "A large sparse matrix"
  $venv/bin/python benchmarks/sparse.py
  step "The scheduler"
  build/bin/tercet_scheduler_costs
fi
