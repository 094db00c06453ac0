# kernpack-ir is installed beside kernpack, and is a dependency of just the units that it builds.
# shellcheck shell=bash disable=SC2034,SC2154
[ -x "$kernpack_build/bin/kernpack-ir" ] || skip "kernpack was built without LLVM"
use_moved_install
echo '  empty: {sources: empty.ll}' >>demo.yaml
configure
build
rebuilt empty@80 fill@80
touch -c "$scratch/kernpack/bin/kernpack-ir"
build
rebuilt empty@80
