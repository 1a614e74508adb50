#!/usr/bin/env bash
# Installs what is missing, builds, and runs an example on every device found.
source "$(dirname "$0")/setup.sh"

install_packages "${build_packages[@]}" "${driver_packages[@]}"
build release -DTERCET_TESTS=OFF -DTERCET_BENCHMARKS=OFF -DTERCET_EXAMPLES=ON

step "Devices"
build/bin/tercet devices
step "examples/quickstart.cpp"
build/bin/tercet_quickstart
