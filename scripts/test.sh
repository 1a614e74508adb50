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
  "") is_full=false ;;
  --full) is_full=true && export TERCET_FULL_TESTS=1 ;;
  *) die "got '$*', but the only option is --full" ;;
esac

packages=(
  "${build_packages[@]}" "${driver_packages[@]}" "${sanitizer_packages[@]}"
  python3-dev pkgconf libgtest-dev libgmock-dev libonnx-testdata vulkan-validationlayers oclgrind
  qemu-user "${cross_packages[@]}"
)
[[ $(uname -m) =~ ^(x86_64|aarch64)$ ]] ||
  die "the processor is $(uname -m), but Tercet runs on x86_64 and aarch64"

install_everything() {
  install_packages "${packages[@]}"
  install_python_packages
  unpack_neon_peers
  if $emulate_neon; then unpack_arm64_sysroot; fi
}

# Pytest uses one core, so it runs meanwhile.
test_release() {
  local status=0
  $venv/bin/pytest -q -p no:cacheprovider --basetemp build/pytest tests/python >build/pytest.log 2>&1 &
  ctest --preset release || status=$?
  wait $! || status=$?
  cat build/pytest.log
  return $status
}

stage "Installing" install_everything
stage "Building" build_with_python
if $emulate_neon; then
  stage "Building for aarch64" build aarch64
  stage "Testing NEON under qemu" ctest --preset aarch64
fi
stage "Testing each device beside NEON, NumPy and ONNX" test_release
for preset in sanitize tsan; do
  stage "Building with the $preset preset" build $preset
  stage "Testing with the $preset preset" ctest --preset $preset
done

if $is_full; then
  stage "Running tercet conform" ctest --preset release-sweeps
  if $emulate_neon; then
    stage "Building the conformance tests for aarch64" cmake --build --preset aarch64-sweeps
    stage "Running them under qemu" ctest --preset aarch64-sweeps
  fi
  stage "Building with unity off" build separate
fi
print_stage_times
