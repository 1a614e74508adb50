#!/usr/bin/env bash
# check.sh oclgrind|validation COMMAND... fails if the command does, or if the checker finds
# anything. Both checkers leave the exit status alone, so their logs are read. Each opens its log
# anew for every context, which would empty a file, so the log is a pipe.
set -euo pipefail
checker=$1
shift
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# It cannot interpret all that LLVM's optimiser or inliner writes, and its threads cost more than they save.
# --uninitialized would report the padding lanes that kernels compute and then drop.
under_oclgrind() {
  oclgrind --data-races --check-api --build-options "-cl-opt-disable -DINLINED=" --num-threads 1 \
    --log /dev/fd/3 "$@"
}

under_validation() {
  cat >"$folder/vk_layer_settings.txt" <<END
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.log_filename = /dev/fd/3
khronos_validation.report_flags = error,warn
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
END
  VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LAYER_SETTINGS_PATH=$folder "$@"
}

status=0
{ "under_$checker" "$@" 3>&1 >&4 | cat >"$folder/findings"; } 4>&1 || status=$?
if [[ -s $folder/findings ]]; then
  head -n 200 "$folder/findings"
  echo "error: the checker has findings"
  exit 1
fi
exit $status
