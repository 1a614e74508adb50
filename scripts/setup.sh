# Installing and building on Debian 12. Sourced by the other scripts; moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(
  g++ cmake ninja-build ccache
  libfmt-dev libhwy-dev libprotozero-dev libcli11-dev nlohmann-json3-dev
  opencl-c-headers libvulkan-dev glslang-dev
  glslang-tools spirv-tools # glslang's CMake package fails to load without these.
)
# The loaders, and a software driver for each API.
driver_packages=(ocl-icd-libopencl1 pocl-opencl-icd libvulkan1 mesa-vulkan-drivers)
sanitizer_packages=(clang-22 libclang-rt-22-dev lld-22 llvm-22)
neon_peer_packages=(libarm-compute-dev libarm-compute20)
arm64_packages=(
  libfmt-dev libfmt9 libhwy-dev libhwy1 libprotozero-dev libcli11-dev nlohmann-json3-dev
  libgtest-dev libgmock-dev
  opencl-c-headers libvulkan-dev glslang-dev glslang-tools spirv-tools
)

# Where the NEON kernels are built, and what an x86 machine needs to run them.
if [[ $(uname -m) == aarch64 ]]; then
  emulate_neon=false arm_build=build cross_packages=()
else
  emulate_neon=true arm_build=build/aarch64 cross_packages=(g++-aarch64-linux-gnu qemu-user)
fi

user_cache=${XDG_CACHE_HOME:-$HOME/.cache}
# PoCL takes half a second or more to compile each kernel, so its cache outlives the build folder.
export POCL_CACHE_DIR=${POCL_CACHE_DIR:-$user_cache/pocl/kcache}

# Lets checkouts in different folders share compiled objects.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
# Spares each cache miss a run of the preprocessor.
export CCACHE_DEPEND=1

step() { printf '\n== %s\n' "$*"; }

# stage NAME COMMAND... is a step whose times are printed after it, and by print_stage_times. Stages
# may overlap, so what one costs is its processor time.
stage() {
  local TIMEFORMAT="%0R s elapsed, %0U + %0S s of processor time: $1"
  step "$1"
  mkdir -p build
  # A shell of its own counts no other stage's time.
  (time "${@:2}" 2>&4) 4>&2 2>>"$stage_times"
  grep -F ": $1" "$stage_times" | tail -n 1
}
stage_times=build/stage-times.$$

print_stage_times() {
  step "Times"
  cat "$stage_times"
  rm "$stage_times"
  echo "$((SECONDS / 60)) min $((SECONDS % 60)) s in all"
}

die() {
  echo "error: $*" >&2
  exit 1
}

# Installs those of the named packages that are missing.
install_packages() {
  command -v apt-get >/dev/null || die "this script needs apt; install the equivalents of: $*"
  local package missing=()
  for package in "$@"; do
    dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  step "Installing ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "run as root, or with sudo installed, to add the packages above"
    apt=(sudo "${apt[@]}")
  fi
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# install_python_packages [FOLDER REQUIREMENTS]. The default is the pinned tools and peers, in $venv.
venv=build/venv
install_python_packages() {
  local folder=${1:-$venv} requirements=${2:-scripts/requirements.txt}
  ! cmp -s "$requirements" "$folder/requirements.txt" || return 0
  install_packages python3-venv
  step "Installing the Python packages of $requirements"
  python3 -m venv --clear "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$requirements"
  cp "$requirements" "$folder/requirements.txt"
}

language_venv=build/language-exporters
export_language_models() {
  install_python_packages $language_venv scripts/language/requirements.txt
  step "Fetching and exporting the speech and language models"
  $language_venv/bin/python scripts/language/export.py build/language
}

# unpack ARCHITECTURE FOLDER download|install PACKAGE... unpacks packages, and with `install` all that
# they depend on. They are not installed, because some remove the host's compilers. They come from
# FOLDER/sources.list, if there is one.
unpack() {
  local architecture=$1 folder=$2 action=$3 state=$2/apt deb
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  local apt=(
    apt-get -q -y -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" -o Debug::NoLocking=1
    -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o Dir::State::status=/dev/null
  )
  if [[ -f $folder/sources.list ]]; then
    apt+=(-o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=/dev/null)
  fi
  "${apt[@]}" update
  (cd "$state/archives" && "${apt[@]}" "$action" --download-only --no-install-recommends "${@:4}")
  for deb in "$state"/archives/*.deb; do dpkg -x "$deb" "$folder"; done
  rm -rf "$state"
}

# unpack_arm64_once FOLDER PACKAGE...
unpack_arm64_once() {
  local folder=$PWD/$1
  [[ $(cat "$folder/packages" 2>/dev/null) != "${*:2}" ]] || return 0
  step "Unpacking arm64 libraries into $1"
  rm -rf "$folder"
  unpack arm64 "$folder" download "${@:2}"
  echo "${*:2}" >"$folder/packages"
}

# The libraries for cmake/aarch64-linux-gnu.cmake.
unpack_arm64_sysroot() { unpack_arm64_once build/arm64-sysroot "${arm64_packages[@]}"; }

# For benchmarks/neon. They are kept apart, even on Arm, because one brings old OpenCL headers.
unpack_neon_peers() { unpack_arm64_once build/arm64-peers "${neon_peer_packages[@]}"; }

# Python for aarch64, with the wheels of the runtimes that benchmarks/neon/peer.py runs.
unpack_arm64_python() {
  local folder=$PWD/build/arm64-python requirements=benchmarks/neon/requirements.txt
  ! cmp -s $requirements "$folder/requirements.txt" || return 0
  step "Unpacking Python and the packages of $requirements for aarch64"
  rm -rf "$folder"
  unpack arm64 "$folder" install python3.11 libstdc++6 libgomp1
  $venv/bin/pip install --quiet --disable-pip-version-check --no-deps --only-binary :all: \
    --platform=manylinux{2014,_2_24,_2_27,_2_28,_2_35}_aarch64 \
    --python-version 3.11 --target "$folder/packages" -r $requirements
  cp $requirements "$folder"
}

# use_suites FOLDER SUITE... has `unpack` take that folder's packages from those suites of Debian.
use_suites() {
  local debian
  rm -rf "$1"
  mkdir -p "$1"
  debian=$(apt-get update --print-uris | sed -n "s,^'\(.*\)/dists/bookworm/InRelease'.*,\1,p" | sed -n 1p)
  printf "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${debian//%/%%} %s main\n" \
    "${@:2}" >"$1/sources.list"
}

# unpack_newer ARCHITECTURE FOLDER 'SUITE...' PACKAGE... takes packages from the last of those suites
# of Debian, and what they depend on from any.
unpack_newer() {
  local folder=$PWD/$2 suites
  [[ ! -e $folder/lib ]] || return 0
  step "Unpacking ${*:4} for $1"
  read -ra suites <<<"$3"
  use_suites "$folder" "${suites[@]}"
  unpack "$1" "$folder" install -t "${suites[-1]}" "${@:4}"
  rm "$folder/sources.list"
  ln -s usr/lib "$folder/lib"
}

# For the provider. Debian 12 has no ONNX Runtime.
runtime_headers=$PWD/build/onnxruntime-headers/usr/include/onnxruntime
unpack_runtime_headers() {
  local folder=$PWD/build/onnxruntime-headers
  [[ ! -f $runtime_headers/onnxruntime_ep_c_api.h ]] || return 0
  step "Unpacking ONNX Runtime's headers"
  use_suites "$folder" forky
  unpack amd64 "$folder" download libonnxruntime-dev
  rm "$folder/sources.list"
}

# unpack_mesa [ARCHITECTURE]: those for arm64 include the Mali's drivers, with a stand-in for their
# kernel driver.
unpack_mesa() {
  unpack_newer "${1:-arm64}" "build/${1:-arm64}-mesa" "trixie trixie-backports" \
    mesa-vulkan-drivers mesa-opencl-icd mesa-drm-shim libvulkan1 ocl-icd-libopencl1
}

# Debian's has a build for each instruction set, where conda-forge's does not even use AVX.
unpack_llama() { unpack_newer "$(dpkg --print-architecture)" build/llama.cpp forky llama.cpp-tools; }

# Sets `neon` to the command that starts it.
build_neon_server() {
  neon=$arm_build/bin/tercet_neon_server
  if $emulate_neon; then
    unpack_arm64_sysroot
    cmake --preset aarch64 --log-level=WARNING
    neon="qemu-aarch64 -cpu cortex-a76 -L /usr/aarch64-linux-gnu $neon"
  fi
  cmake --build "$arm_build" --target tercet_neon_server
}

# build PRESET [CMAKE_OPTION...]
build() {
  cmake --preset "$@" --log-level=WARNING
  build_targets "$1"
}

# build_targets BUILD_PRESET, once its folder is configured.
build_targets() { cmake --build --preset "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"; }

# build_with_python [CMAKE_OPTION...] also makes the Python module, in build/python/package, and the
# provider, in build/provider/package.
build_with_python() {
  unpack_runtime_headers
  build release -DTERCET_PYTHON=ON -DPython_EXECUTABLE="$PWD/$venv/bin/python" \
    -DTERCET_PROVIDER=ON -DONNXRUNTIME_INCLUDE_DIR="$runtime_headers" "$@"
}
