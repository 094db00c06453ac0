# A launcher named sccache that always fails shows that no step goes through it.
# shellcheck shell=bash disable=SC2034,SC2154
printf '#!/bin/sh\nexit 1\n' >sccache
chmod +x sccache
configure "-DCMAKE_CUDA_COMPILER_LAUNCHER=$src/sccache" "-DCMAKE_CXX_COMPILER_LAUNCHER=$src/sccache"
same "$(grep -c 'bypass sccache' "$log")" 1
build --target kernels
