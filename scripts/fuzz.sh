#!/usr/bin/env bash
# fuzz.sh [SECONDS [TARGET...]] runs each fuzzer for that long: by default all, for ten minutes.
# Run scripts/test.sh first, since its files are the seeds. Findings go to build/fuzz/findings.
source "$(dirname "$0")/setup.sh"

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(onnx pb npy sparse)
[[ -d build/pytest ]] || die "there are no seeds; run scripts/test.sh first"

install_packages "${sanitizer_packages[@]}"
build fuzz
$venv/bin/python scripts/fuzz_seeds.py build/pytest build/fuzz/corpora
mkdir -p build/fuzz/findings

# A small model may rightly ask for a vast tensor. That must end in an error, not in the fuzzer's limit.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=64
# xargs fills in only arguments, hence env.
printf '%s\n' "${targets[@]}" | xargs -P "$(nproc)" -I {} \
  env build/fuzz/bin/tercet_fuzz_{} build/fuzz/corpora/{} -artifact_prefix=build/fuzz/findings/{}- \
  -max_total_time="$seconds" -max_len=4096 -timeout=60 -rss_limit_mb=6000 -print_final_stats=1
