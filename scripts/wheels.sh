# Building a wheel for x86-64 or aarch64, and trying it. Sourced by the scripts that do so.
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

wheels=$PWD/build/wheels
wheel_tools=$PWD/build/wheel-tools
# An aarch64 machine builds only its own.
architectures=(aarch64)
if $emulate_neon; then architectures=(x86_64 aarch64); fi

prepare_for_wheels() {
  install_packages "${build_packages[@]}" "${driver_packages[@]}" "${cross_packages[@]}" python3-dev libonnx-testdata
  install_python_packages
  install_python_packages "$wheel_tools" scripts/wheel-requirements.txt
  unpack_runtime_headers
  if $emulate_neon; then
    unpack_arm64_sysroot
    unpack_arm64_once build/arm64-python-headers libpython3.11-dev
    unpack_arm64_python
  fi
}

# build_wheel FOLDER ARCHITECTURE leaves it in $wheels, with the libraries that manylinux lacks. Both
# projects share a build folder, so the library is compiled once.
build_wheel() {
  local folder=$PWD/build/wheel-$2 variables=("PATH=$wheel_tools/bin:$PATH")
  local settings=(
    "build-dir=$folder" cmake.define.CMAKE_CXX_COMPILER_LAUNCHER=ccache
    "cmake.define.ONNXRUNTIME_INCLUDE_DIR=$runtime_headers"
  )
  if [[ $2 != "$(uname -m)" ]]; then
    local headers=$PWD/build/arm64-python-headers/usr/include
    settings+=(
      "cmake.toolchain-file=$PWD/cmake/aarch64-linux-gnu.cmake"
      "cmake.define.Python_INCLUDE_DIR=$headers/python3.11" "cmake.define.CMAKE_CXX_FLAGS=-isystem $headers"
      "cmake.define.Python_NumPy_INCLUDE_DIR=$PWD/build/arm64-python/packages/numpy/_core/include"
      "cmake.define.TERCET_PYTHON_STUB=$PWD/build/wheel-x86_64/python/package/tercet/_core.pyi"
    )
    variables+=(
      _PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=.cpython-311-aarch64-linux-gnu.so
      "AUDITWHEEL_LD_LIBRARY_PATH=$PWD/build/arm64-sysroot/usr/lib/aarch64-linux-gnu:/usr/aarch64-linux-gnu/lib"
    )
  fi
  step "Building the wheel of $1 for $2"
  rm -rf "$folder/unrepaired"
  env "${variables[@]}" pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
    "${settings[@]/#/--config-settings=}" --wheel-dir "$folder/unrepaired" "$1"
  env "${variables[@]}" auditwheel repair --wheel-dir "$wheels" "$folder"/unrepaired/*.whl
}

# pose_as_a53 FOLDER makes a root for qemu, since ONNX Runtime crashes on the host's /proc/cpuinfo.
pose_as_a53() {
  mkdir -p "$1"
  ln -sf "$PWD"/build/arm64-python/{lib,usr} "$1"
  PYTHONPATH=benchmarks $venv/bin/python -c "from harness.emulator import *; print(pose_as(CORTEX_A53, Path('$1')))"
}

# try_wheel NAME ARCHITECTURE SCRIPT installs it in an empty folder, and runs the script there.
try_wheel() {
  local root=$PWD folder python=("$PWD/$venv/bin/python") wheel=("$wheels/$1"-*manylinux*_"$2".whl)
  local tag=${wheel[-1]##*-} others= devices=(cpu opencl vulkan)
  if [[ $2 != "$(uname -m)" ]]; then
    python=(qemu-aarch64 -cpu "$(pose_as_a53 build/wheel-root)" -L "$PWD/build/wheel-root" "$PWD/build/arm64-python/usr/bin/python3.11")
    others=:$PWD/build/arm64-python/packages devices=(cpu)
  fi
  folder=$(mktemp -d)
  step "Trying ${wheel[-1]##*/}"
  "$wheel_tools/bin/pip" install --quiet --disable-pip-version-check --no-deps --no-compile \
    --platform "${tag%%.*}" --target "$folder" "${wheel[-1]}"
  (cd "$folder" && PYTHONPATH=$folder$others "${python[@]}" "$root/$3" \
    /usr/share/libonnx-testdata/data/pytorch-converted/test_Conv2d "${devices[@]}")
  rm -rf "$folder"
}
