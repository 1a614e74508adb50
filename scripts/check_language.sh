#!/usr/bin/env bash
# Fetches a chat model, Whisper and two voices from Hugging Face into build/language, and checks each
# device against NEON and ONNX Runtime. Arguments name the devices; the default is all three.
source "$(dirname "$0")/setup.sh"

install_packages "${build_packages[@]}" "${driver_packages[@]}" python3-dev libgtest-dev libgmock-dev \
  libonnx-testdata qemu-user "${cross_packages[@]}"
install_python_packages
export_language_models

step "Building"
cmake --preset release --log-level=WARNING -DTERCET_PYTHON=ON -DPython_EXECUTABLE="$PWD/$venv/bin/python"
cmake --build build --target tercet_python_stub
build_neon_server

step "Checking"
PYTHONPATH=build/python/package:examples $language_venv/bin/python scripts/language/compare.py \
  --neon "$neon" build/language "$@"
