# kernpack and the toolkit lie as pip puts them, and the nvcc on the PATH is too old or a directory.
# shellcheck shell=bash disable=SC2034,SC2154
site=$scratch/site-packages
logged "$cmake" --install "$kernpack_build" --prefix "$site/kernpack"
[ -d "$site/kernpack/lib/cmake" ] || skip "this install has no lib/, as the wheel has"
mkdir -p "$site/nvidia/cu13/bin" "$scratch/old" "$scratch/odd/nvcc"
printf '#!/bin/sh\nexec "%s" "$@"\n' "$CUDACXX" >"$site/nvidia/cu13/bin/nvcc"
printf '#!/bin/sh\necho "Cuda compilation tools, release 11.8, V11.8.89"\n' >"$scratch/old/nvcc"
chmod +x "$site/nvidia/cu13/bin/nvcc" "$scratch/old/nvcc"
mkdir "$scratch/tools"
for tool in "$CXX" gcc g++ as ld ar ranlib make ninja; do
  ! path=$(command -v "$tool") || ln -sf "$path" "$scratch/tools/"
done
[ ! -x /usr/bin/nvcc ] || skip "the system has an nvcc that is new enough"
real=$CUDACXX
unset CUDACXX CUDA_HOME CUDA_PATH CUDAToolkit_ROOT CMAKE_PREFIX_PATH
PATH=$scratch/odd:$scratch/old:$scratch/tools:/usr/bin:/bin

logged "$site/kernpack/bin/kernpack" doctor
said "at $site/nvidia/cu13/bin/nvcc"
finding=("-DCMAKE_PREFIX_PATH=$site/kernpack")
configure
grep -qF "KERNPACK_NVCC:FILEPATH=$site/nvidia/cu13/bin/nvcc" "$out/CMakeCache.txt"
build

export CUDA_HOME=${real%/bin/nvcc}
runs app
logged "$site/kernpack/bin/kernpack" doctor
said "at $real"
