#!/usr/bin/env bash
# Fetches MiniLM and ResNet-18 from Hugging Face into build/models, and exports three of torchvision's
# models into build/detectors. Runs them, and any models in $TERCET_MODELS, on the NEON kernels, and
# checks each device against both NEON and ONNX Runtime.
# Arguments name the devices; the default is all three. `--limits NAME` holds the GPUs to a Mali's.
source "$(dirname "$0")/setup.sh"

install_packages "${build_packages[@]}" "${driver_packages[@]}" "${cross_packages[@]}" \
  libgtest-dev libgmock-dev libonnx-testdata
install_python_packages build/exporters scripts/models/requirements.txt

step "Building"
cmake --preset release --log-level=WARNING
cmake --build build --target tercet_cli
build_neon_server

step "Fetching and exporting the models"
build/exporters/bin/python scripts/models/fetch.py build/models
build/exporters/bin/python scripts/models/detectors.py build/detectors

step "Checking"
build/exporters/bin/python scripts/models/check.py --program build/bin/tercet --neon "$neon" \
  --models build/models --models build/detectors ${TERCET_MODELS:+--models "$TERCET_MODELS"} "$@"
