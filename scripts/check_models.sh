#!/usr/bin/env bash
# Fetches MiniLM and ResNet-18 from Hugging Face into build/models, and checks Tercet's results on
# each device against ONNX Runtime's. Arguments name the devices; the default is all three.
# `--limits NAME` holds the GPUs to a Mali's.
source "$(dirname "$0")/setup.sh"

install_packages "${build_packages[@]}" "${driver_packages[@]}"
install_python_packages build/exporters scripts/models/requirements.txt
build release -DTERCET_TESTS=OFF

step "Fetching and exporting the models"
build/exporters/bin/python scripts/models/fetch.py build/models

step "Checking"
build/exporters/bin/python scripts/models/check.py build/bin/tercet build/models "$@"
