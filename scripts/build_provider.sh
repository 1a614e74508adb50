#!/usr/bin/env bash
# Builds the wheels of onnxruntime-ep-tercet into build/wheels, and runs each from an empty folder.
source "$(dirname "$0")/wheels.sh"

prepare_for_wheels
for architecture in "${architectures[@]}"; do
  build_wheel ./provider "$architecture"
  try_wheel onnxruntime_ep_tercet "$architecture" tests/install/use_provider.py
done
