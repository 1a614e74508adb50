#!/usr/bin/env bash
# Installs what is missing, builds, and measures Tercet beside its peers. See docs/performance.md.
# With `mali`, it compiles the GPU programs for a Mali instead. See docs/mali.md.
source "$(dirname "$0")/../scripts/setup.sh"

install_packages "${build_packages[@]}" "${driver_packages[@]}" python3-dev libclblast1 llvm-22 qemu-user
install_python_packages
install_python_packages build/exporters scripts/models/requirements.txt
unpack_neon_peers
unpack_arm64_python
unpack_mesa
if [[ $(uname -m) != aarch64 ]]; then
  install_packages g++-aarch64-linux-gnu
  unpack_arm64_sysroot
  cmake --preset aarch64 --log-level=WARNING
  cmake --build build/aarch64 --target tercet_neon_{alone,model,peers} tercet_mali_compiler
fi
build_with_python -DTERCET_TESTS=OFF -DTERCET_BENCHMARKS=ON

if [[ ! -d build/models/resnet18_qdq/test_data_set_1 ]]; then
  step "Fetching and exporting the models"
  build/exporters/bin/python scripts/models/fetch.py build/models
fi
if [[ ! -d build/benchmarks/models/detector_qdq/test_data_set_0 ]]; then
  step "Exporting the benchmarks' further models"
  build/exporters/bin/python scripts/models/vision.py build/benchmarks/models
fi
if [[ ! -d build/detectors/deeplabv3/test_data_set_1 ]]; then
  step "Exporting torchvision's detectors"
  build/exporters/bin/python scripts/models/detectors.py build/detectors
fi

export_language_models
unpack_llama

step "Measuring"
program=benchmarks/main.py
if [[ ${1:-} == mali ]]; then program=benchmarks/mali_report.py && shift; fi
PYTHONPATH=build/python/package:build/provider/package build/exporters/bin/python $program "$@"
