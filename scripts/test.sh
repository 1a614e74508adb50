#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. docs/testing.md says what they check.
source "$(dirname "$0")/setup.sh"

# These would quietly leave tests out.
unset GTEST_FILTER GTEST_TOTAL_SHARDS GTEST_SHARD_INDEX PYTEST_ADDOPTS
# The drivers have caches of their own, and saving binaries makes a cold PoCL a third slower. The
# tests of the cache switch it back on.
export TERCET_CACHE=off

packages=(
  "${build_packages[@]}" "${driver_packages[@]}"
  python3-dev pkgconf libgtest-dev libgmock-dev libonnx-testdata vulkan-validationlayers oclgrind
  qemu-user
  "${sanitizer_packages[@]}"
)
case $(uname -m) in
  x86_64) emulate_neon=true packages+=(g++-aarch64-linux-gnu) ;;
  aarch64) emulate_neon=false ;;
  *) die "the processor is $(uname -m), but Tercet runs on x86_64 and aarch64" ;;
esac
install_packages "${packages[@]}"
install_python_packages
unpack_neon_peers
build_with_python

if $emulate_neon; then
  unpack_arm64_sysroot
  build aarch64
  step "Testing NEON under qemu, and saving its outputs"
  rm -rf build/neon-outputs
  ctest --preset aarch64
fi

# Pytest uses one core, so it runs meanwhile.
$venv/bin/pytest -q -p no:cacheprovider --basetemp build/pytest tests/python >build/pytest.log 2>&1 &
pytest=$! status=0
step "Testing"
ctest --preset release || status=$?

step "Testing beside NumPy and ONNX"
wait $pytest || status=$?
cat build/pytest.log
((status == 0)) || exit $status

for preset in sanitize tsan; do
  build $preset
  step "Testing with the $preset build"
  ctest --preset $preset
done
