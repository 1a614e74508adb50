#!/usr/bin/env bash
# Runs the OpenCL fast paths that Debian 12's PoCL lacks, on a newer Mesa's Rusticl and llvmpipe.
source "$(dirname "$0")/setup.sh"

architecture=$(dpkg --print-architecture)
mesa=$PWD/build/$architecture-mesa
libraries=$mesa/usr/lib/$(uname -m)-linux-gnu

install_packages "${build_packages[@]}" "${driver_packages[@]}" libclc-15 # Rusticl reads it from /usr.
unpack_mesa "$architecture"
ln -sfn . "$mesa/usr/lib/lib" # Where its Clang looks for headers, when they are not under /usr.
[[ -x build/bin/tercet_gpu_tests ]] || die "run scripts/test.sh first"

# That Mesa needs its own C library, and so its own loader.
on_rusticl() {
  TERCET_CACHE=off GALLIVM_PERF=nopt RUSTICL_ENABLE=llvmpipe OCL_ICD_VENDORS=$mesa/etc/OpenCL/vendors \
    "$libraries"/ld-linux-*.so.? --library-path "$libraries" "$@"
}

devices=$(on_rusticl build/bin/tercet devices --device opencl)
echo "$devices"
[[ $devices == *"float16 arithmetic, int8 dot products, subgroup shuffles"* ]] || die "a fast path is missing"
on_rusticl build/bin/tercet_gpu_tests --gtest_brief=1 \
  --gtest_filter='*FastPaths*/opencl:*Winograd*/opencl:GpuReduce*/opencl:*Softmax*/opencl:*Norms*/opencl'
on_rusticl build/bin/tercet conform --device opencl --full --filter 'block_quantized_matmul/*'
