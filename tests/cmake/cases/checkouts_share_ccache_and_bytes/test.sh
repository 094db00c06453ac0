# The second checkout has an empty local cache, and shares only remote storage with the first.
# shellcheck shell=bash disable=SC2034,SC2154
needs ccache
mkdir include
echo 'constexpr int value = 1;' >include/value.cuh
export CCACHE_REMOTE_STORAGE=file:$scratch/remote
count() { ccache --print-stats | awk "/^($1)\t/ { sum += \$2 } END { print sum }"; }
build_checkout() {
  src=$scratch/$1
  out=$src/$2
  mkdir -p "$src"
  cp -r "$scratch/src/." "$src"
  export CCACHE_DIR=$src/ccache
  configure "${@:3}"
  build
}

build_checkout plain build
plain=$(package demo)
build_checkout first out -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache
same "$(count cache_miss)" 1
cmp "$plain" "$(package demo)"
build_checkout second/deeper other-build -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache
same "$(count 'direct_cache_hit|preprocessed_cache_hit') $(count cache_miss)" "1 0"
cmp "$plain" "$(package demo)"

# A hit must still leave the build knowing the unit's headers.
echo 'constexpr int value = 2;' >"$src/include/value.cuh"
build
same "$(count cache_miss)" 1
