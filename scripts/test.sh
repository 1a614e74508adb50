#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. docs/testing.md says what they check.
# With --full, what they take a sample of is run whole, and the long sweeps follow.
source "$(dirname "$0")/setup.sh"

# These would change which tests run.
unset GTEST_FILTER GTEST_TOTAL_SHARDS GTEST_SHARD_INDEX PYTEST_ADDOPTS TERCET_FULL_TESTS
# The drivers have caches of their own, and saving binaries makes a cold PoCL a third slower. The
# tests of the cache switch it back on.
export TERCET_CACHE=off

case "$*" in
  # The software drivers compile sooner with less optimisation: lavapipe in half the time.
  "")
    is_full=false
    export GALLIVM_PERF=nopt LP_NATIVE_VECTOR_WIDTH=128
    export POCL_WORK_GROUP_METHOD=loops POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable
    ;;
  --full) is_full=true && export TERCET_FULL_TESTS=1 ;;
  *) die "got '$*', but the only option is --full" ;;
esac

packages=(
  "${build_packages[@]}" "${driver_packages[@]}" "${sanitizer_packages[@]}"
  python3-dev python3-venv pkgconf libgtest-dev libgmock-dev libonnx-testdata vulkan-validationlayers oclgrind
  qemu-user "${cross_packages[@]}"
)
[[ $(uname -m) =~ ^(x86_64|aarch64)$ ]] ||
  die "the processor is $(uname -m), but Tercet runs on x86_64 and aarch64"

install_everything() {
  install_packages "${packages[@]}"
  unpack_neon_peers
  if $emulate_neon; then unpack_arm64_sysroot; fi
}

# meanwhile LOG NAME COMMAND... is a stage that runs beside the next ones, so that no core is idle
# while one of them ends on a single thread.
declare -A logs_by_job
meanwhile() {
  stage "${@:2}" >"build/$1" 2>&1 &
  logs_by_job[$!]=build/$1
}

await_stages() {
  local job status=0
  for job in "${!logs_by_job[@]}"; do
    wait "$job" || status=$?
    cat "${logs_by_job[$job]}"
  done
  logs_by_job=()
  return $status
}
trap await_stages EXIT

build_pool_with_tsan() {
  cmake --preset tsan --log-level=WARNING
  build_targets tsan-pool
}

stage "Installing" install_everything
meanwhile pip.log "Installing Python's packages" install_python_packages
meanwhile mesa.log "Unpacking Mesa's Mali compilers" unpack_mesa
stage "Building the pool with ThreadSanitizer" build_pool_with_tsan
stage "Testing the pool with ThreadSanitizer" ctest --preset tsan-pool
await_stages

if $emulate_neon; then
  stage "Building for aarch64" build aarch64
  meanwhile qemu.log "Testing NEON under qemu" ctest --preset aarch64
fi
# These tests run under AddressSanitizer, so only --full builds them a second time.
sanitized_only='api|files|layouts|onnx|trace|fuzz'
if $is_full; then sanitized_only=; fi
stage "Building" build_with_python -DTERCET_UNBUILT_TESTS="$sanitized_only"

# Two lanes share the cores. More jobs than cores made each a quarter slower.
half=$((($(nproc) + 1) / 2))
meanwhile ctest.log "Testing each device" ctest --preset release --parallel $half \
  --exclude-regex "^(conform_.*|${sanitized_only:-none})$"
stage "Testing beside NumPy and ONNX" \
  $venv/bin/pytest -q --durations=10 -p no:cacheprovider --basetemp build/pytest tests/python
stage "Building with AddressSanitizer" build sanitize
stage "Testing with AddressSanitizer" ctest --preset sanitize
await_stages

if $is_full; then
  stage "Running OpenCL's fast paths on Rusticl" scripts/test_rusticl.sh
  stage "Running tercet conform" ctest --preset release-sweeps
  stage "Building it with AddressSanitizer" build_targets sanitize-program
  stage "Running it with AddressSanitizer" ctest --preset sanitize-sweeps
  stage "Building all with ThreadSanitizer" build tsan
  stage "Testing sessions with ThreadSanitizer" ctest --preset tsan
  if $emulate_neon; then
    stage "Building the conformance tests for aarch64" build_targets aarch64-sweeps
    stage "Running them under qemu" ctest --preset aarch64-sweeps
  fi
  stage "Building with unity off" build separate
fi
print_stage_times
