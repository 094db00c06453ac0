# With KERNPACK_COMPILER only the runtime is compiled. A cross build cannot do without it.
# shellcheck shell=bash disable=SC2034,SC2154
finding=("-DCHECKOUT=$checkout" -DCMAKE_CXX_FLAGS_DEBUG=)
out=$scratch/cross fails_with "A cross build cannot run" configure -DCMAKE_SYSTEM_NAME=Linux
configure "-DKERNPACK_COMPILER=$kernpack"
test ! -e "$out/kernpack/bootstrap"
build
runs app
install_to "$scratch/prefix"
grep -q 'kernpack::runtime' "$scratch/prefix/share/own/own.cmake"
test -f "$scratch/prefix/include/kernpack/kernpack.hpp"
