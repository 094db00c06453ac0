# It links and runs, and every symbol of the runtime carries the version.
# shellcheck shell=bash disable=SC2034,SC2154
clang=$(command -v clang++-22 || command -v clang++) || skip "there is no clang++"
finding=("-DCHECKOUT=$checkout" "-DKERNPACK_COMPILER=$kernpack")
configure "-DCMAKE_CXX_COMPILER=$clang" -DCMAKE_CXX_FLAGS_DEBUG= -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
build
runs app
logged nm -C "$(built app)"
never_said kernpack::detail
