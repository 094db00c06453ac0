# A second build tree compiles and assembles nothing itself, and gets the same package.
# shellcheck shell=bash disable=SC2034,SC2154
PATH=$checkout/.deps/python/bin:$PATH
needs sccache
export SCCACHE_DIR=$scratch/cache SCCACHE_SERVER_UDS=$scratch/socket SCCACHE_IDLE_TIMEOUT=120
logged sccache --start-server
trap 'sccache --stop-server >/dev/null 2>&1 || true' EXIT
logged sccache "$CUDACXX" -c fill.cu || skip "this sccache cannot run this nvcc at all"
counted() { sccache --show-stats | sed -nE "s/^$1 +([0-9]+)$/\1/p"; }

sed -i 's/^forms:.*/forms: [lto, ptx, cubin]/' demo.yaml
for tree in first second; do
  out=$scratch/$tree
  configure -DCMAKE_CUDA_COMPILER_LAUNCHER=sccache
  logged sccache --zero-stats
  build --target kernels
  never_said warning
  cp "$(package demo)" "$tree.kernpack"
done
same "$(counted 'Cache hits') $(counted 'Cache misses')" "3 0"
cmp first.kernpack second.kernpack
logged "$kernpack" link second.kernpack fill --device 9.0 --emit ptx -o fill.ptx

echo '#error stale' >>fill.cu
fails_with stale build --target kernels
logged sccache --stop-server
