#!/usr/bin/env bash
# cross_build.sh aarch64-static|aarch64-full builds that preset on x86-64. See docs/deploying.md.
source "$(dirname "$0")/setup.sh"

install_packages cmake ninja-build ccache g++-aarch64-linux-gnu
unpack_arm64_sysroot
build "${1:?name a preset: aarch64-static or aarch64-full}"
