#!/usr/bin/env bash
# install_and_use.sh BUILD DEVICE... installs a build, moves the tree, and runs a model from there
# through the program, find_package and pkg-config. If DELETE names a folder, that goes first.
set -euo pipefail
build=$1
shift
case=/usr/share/libonnx-testdata/data/pytorch-converted/test_Conv2d
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$(dirname "$0")/consumer" "$work"
cmake --install "$build" --prefix "$work/first" >/dev/null
cd "$work"
mv first tree
[[ -z ${DELETE:-} ]] || rm -rf "$DELETE"

for device in "$@"; do tree/bin/tercet conform --onnx $case --device "$device" --strict; done

cmake -S consumer -B by-cmake -G Ninja -DCMAKE_PREFIX_PATH="$work/tree" --log-level=WARNING
cmake --build by-cmake
by-cmake/app $case "$@"

read -ra flags < <(PKG_CONFIG_PATH=tree/lib/pkgconfig pkg-config --cflags --libs tercet)
c++ -std=c++20 consumer/app.cpp -o by-pkg-config "${flags[@]}"
LD_LIBRARY_PATH=tree/lib:${LD_LIBRARY_PATH:-} ./by-pkg-config $case "$@"
