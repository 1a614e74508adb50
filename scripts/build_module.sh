#!/usr/bin/env bash
# Builds the wheels of tercet into build/wheels, and runs each from an empty folder.
source "$(dirname "$0")/wheels.sh"

prepare_for_wheels
for architecture in "${architectures[@]}"; do
  build_wheel . "$architecture"
  try_wheel tercet "$architecture" tests/install/use_module.py
done
