#!/usr/bin/env bash
# check_install.sh [ROUTE...] installs the committed sources by each route, or by all, into an empty
# folder, and runs a model from there. It needs x86-64, and micromamba for the newest Highway.
source "$(dirname "$0")/setup.sh"

routes=("$@")
(($# > 0)) || routes=(static shared fetch subdirectory pip wheel git cross_static cross_full)
install_packages "${build_packages[@]}" "${driver_packages[@]}" git pkgconf dpkg-dev file clang-22 \
  python3-dev python3-venv libonnx-testdata g++-aarch64-linux-gnu qemu-user

root=$PWD
case=/usr/share/libonnx-testdata/data/pytorch-converted/test_Conv2d
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git init -q --bare -b main "$work/origin.git"
git push -q "$work/origin.git" HEAD:refs/heads/main

# The routes share compiled objects, which takes the preprocessor's view of the paths.
unset CCACHE_DEPEND
export CXX=g++ CCACHE_BASEDIR=$work CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_GENERATOR=Ninja TMPDIR=$work
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} SKBUILD_BUILD_DIR=build

# Leaves a checkout in `source`, within an empty folder that becomes the current one.
begin() {
  rm -rf "$work/route"
  mkdir "$work/route"
  cd "$work/route"
  git clone -q "$work/origin.git" source
}

build_source() {
  cmake -S source -B source/build --log-level=WARNING -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" "$@"
  cmake --build source/build
}

route_static() {
  build_source
  DELETE=$PWD/source "$root/tests/install/install_and_use.sh" source/build cpu opencl vulkan
}

# With Clang and the newest Highway. The Debian package is of the system's.
route_shared() {
  micromamba create -q -y -p "$PWD/highway" -c conda-forge --override-channels libhwy
  mkdir highway-only
  cp -P highway/lib/libhwy.so* highway-only
  build_source -DBUILD_SHARED_LIBS=ON -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_SKIP_RPATH=ON \
    -Dhwy_DIR="$PWD/highway/lib/cmake/hwy"
  expect_only_the_api source/build/libtercet.so
  export LD_LIBRARY_PATH=$PWD/highway-only
  source/build/bin/tercet conform --device cpu
  DELETE=$PWD/source "$root/tests/install/install_and_use.sh" source/build cpu opencl vulkan
  unset LD_LIBRARY_PATH

  begin
  build_source -DBUILD_SHARED_LIBS=ON
  expect_only_the_api source/build/libtercet.so
  cpack --config source/build/CPackConfig.cmake
  dpkg-deb --field tercet_*.deb Package Version Depends
  dpkg-deb -x tercet_*.deb unpacked
  rm -rf source
  unpacked/usr/bin/tercet conform --onnx $case --device vulkan --strict
  use_from_cmake -DCMAKE_PREFIX_PATH="$PWD/unpacked/usr"
}

# Each exported name must be one that a public header has.
expect_only_the_api() {
  local word
  for word in $(nm -DC --defined-only "$1" | cut -d' ' -f3- |
    sed -E 's/.* for //; s/(\[abi.*|operator.*|\(.*)//' | tr -cs '[:alnum:]_' '\n' | sort -u); do
    grep -qrw --exclude-dir=detail "$word" "$root/include" || die "$1 exports $word"
  done
}

use_from_cmake() {
  cmake -S "$root/tests/install/consumer" -B app --log-level=WARNING -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@"
  cmake --build app 2>&1 | tee app.log
  app/app $case cpu
  ! grep -i warning app.log || die "warnings reached the parent"
  ! grep '"command".*app\.cpp' app/compile_commands.json | grep -E -- ' -(D|f|w |Wno)' ||
    die "flags reached the parent"
  ctest --test-dir app -N | grep -q 'Total Tests: 0' || die "tests reached the parent"
  cmake --install app --prefix "$PWD/installed"
  [[ ! -e installed ]] || die "install rules reached the parent"
}

route_fetch() { use_from_cmake -DTERCET_GIT_URL="file://$work/origin.git"; }
route_subdirectory() { use_from_cmake -DTERCET_FOLDER="$PWD/source" -DTERCET_OPENCL=OFF -DTERCET_VULKAN=OFF; }

use_from_pip() {
  python3 -m venv environment
  environment/bin/pip install --quiet --disable-pip-version-check "$1"
  rm -rf source
  environment/bin/python "$root/tests/install/use_module.py" $case cpu opencl vulkan
  environment/bin/tercet conform --onnx $case --device cpu
}

route_pip() { use_from_pip ./source; }
route_git() { use_from_pip "git+file://$work/origin.git"; }
route_wheel() {
  python3 -m venv builder
  builder/bin/pip wheel --quiet --disable-pip-version-check --no-deps ./source
  use_from_pip tercet-*.whl
}

# The presets work in the checkout itself, beside its arm64 libraries.
in_checkout() { (cd "$root" && export CCACHE_BASEDIR=$root CCACHE_DEPEND=1 && "$@"); }

route_cross_static() {
  "$root/scripts/cross_build.sh" aarch64-static
  aarch64-linux-gnu-strip -o tercet "$root/build/aarch64-static/bin/tercet"
  file tercet | grep 'statically linked'
  qemu-aarch64 -cpu cortex-a53 ./tercet conform --onnx $case
  qemu-aarch64 -cpu cortex-a53 ./tercet conform --filter '*/float32/*special*'

  in_checkout cmake --preset aarch64 -B build/aarch64-shared -DBUILD_SHARED_LIBS=ON -DTERCET_TESTS=OFF
  in_checkout cmake --build build/aarch64-shared --target tercet
  aarch64-linux-gnu-strip -o libtercet.so "$root/build/aarch64-shared/libtercet.so"
  wc -c tercet libtercet.so
  (($(wc -c <libtercet.so) < 3000000)) || die "the CPU-only library has 3 MB or more"
}

route_cross_full() {
  "$root/scripts/cross_build.sh" aarch64-full
  unpack arm64 "$PWD/board" install libfmt9 libvulkan1 mesa-vulkan-drivers ocl-icd-libopencl1 pocl-opencl-icd
  # PoCL finds its files from its own path, and qemu redirects only some calls to the board.
  local emulated=(qemu-aarch64 -cpu cortex-a76 -L "$PWD/board"
    -E "LD_LIBRARY_PATH=$PWD/board/usr/lib/aarch64-linux-gnu" "$root/build/aarch64-full/bin/tercet")
  export VK_ICD_FILENAMES=$PWD/board/usr/share/vulkan/icd.d/lvp_icd.aarch64.json
  # PoCL links each kernel, with the cross compiler's linker and libraries.
  LIBRARY_PATH=$(dirname "$(aarch64-linux-gnu-gcc -print-libgcc-file-name)"):/usr/aarch64-linux-gnu/lib
  export LIBRARY_PATH COMPILER_PATH=/usr/aarch64-linux-gnu/bin
  "${emulated[@]}" devices
  for device in cpu vulkan opencl; do "${emulated[@]}" conform --onnx $case --device $device --strict; done
  unset VK_ICD_FILENAMES COMPILER_PATH LIBRARY_PATH
}

for route in "${routes[@]}"; do
  step "Installing by the route $route"
  begin
  "route_$route"
done
step "Every route works"
