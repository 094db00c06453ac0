# Distributions and containers put a script on the PATH that starts the real nvcc.
# shellcheck shell=bash disable=SC2034,SC2154
mkdir -p tools/bin
printf '#!/bin/sh\nexec "%s" "$@"\n' "$CUDACXX" >tools/bin/nvcc
chmod +x tools/bin/nvcc
CUDACXX=$src/tools/bin/nvcc
unset CUDA_HOME

configure
build
never_said warning
headers=$(sed -n 's/^KERNPACK_CUDA_INCLUDE_DIR:PATH=//p' "$out/CMakeCache.txt")
"$CUDACXX" -M -x cu /dev/null | grep -o '[^ ]*/cuda_runtime.h' >"$scratch/header"
same "$(realpath "$headers/cuda_runtime.h")" "$(realpath "$(cat "$scratch/header")")"
