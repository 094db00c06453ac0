# It must not ask for the compiler's libraries, and a compiler from elsewhere completes it.
# shellcheck shell=bash disable=SC2034,SC2154
finding=()
src=$checkout out=$scratch/runtime configure -DKERNPACK_BUILD_COMPILER=OFF \
  -DCMAKE_CXX_FLAGS_DEBUG= -DCMAKE_DISABLE_FIND_PACKAGE_{yaml-cpp,CLI11,nlohmann_json,fmt,LLVM}=ON
out=$scratch/runtime build
out=$scratch/runtime install_to "$scratch/prefix"
test ! -e "$scratch/prefix/bin"

finding=("-DCMAKE_PREFIX_PATH=$scratch/prefix")
fails_with "This kernpack is the runtime alone" configure
configure "-DKERNPACK_COMPILER=$kernpack"
build
runs app
