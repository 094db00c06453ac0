# The CMAKE_CUDA_ variables count even where the CUDA language is not enabled.
# shellcheck shell=bash disable=SC2034,SC2154
mkdir tools
printf '#!/bin/sh\necho "$@" >>"%s"\nshift\nexec "$@"\n' "$scratch/launched" >tools/launcher
printf '#!/bin/sh\ntouch "%s"\nexec "%s" "$@"\n' "$scratch/hosted" "$CXX" >tools/g++
chmod +x tools/*
nvcc=$CUDACXX
CUDACXX=$scratch/nothing

fails_with "There is no nvcc at '$scratch/nothing'" configure
configure "-DCMAKE_CUDA_COMPILER=$nvcc" "-DCMAKE_CUDA_HOST_COMPILER=$src/tools/g++" \
  "-DCMAKE_CUDA_COMPILER_LAUNCHER=$src/tools/launcher;its-argument" -DCMAKE_CUDA_STANDARD=20 \
  "-DCMAKE_CUDA_ARCHITECTURES=80-real;90a" \
  "-DCMAKE_CUDA_FLAGS=-DFROM_FLAGS='\"a b\"' --use_fast_math -arch=sm_75 -Xcompiler -g" \
  -DCMAKE_CUDA_FLAGS_DEBUG=-DFROM_DEBUG_FLAGS -DCMAKE_CUDA_FLAGS_RELEASE=-DFROM_RELEASE_FLAGS
build --target kernels
rebuilt fill@75 fill@80 fill@90a
test -f "$scratch/hosted"
grep -q "^its-argument $nvcc .*-ftz=true" "$scratch/launched"
