# Both ways use the same paths, so that ccache spares the second one the compiling.
# shellcheck shell=bash disable=SC2034,SC2154
needs git ccache
export CCACHE_DIR=$scratch/ccache
mkdir "$scratch/repository"
cp -r "$checkout"/{CMakeLists.txt,cmake,compiler,runtime} "$scratch/repository"
git -C "$scratch/repository" init -q -b main
git -C "$scratch/repository" add .
git -C "$scratch/repository" -c user.name=test -c user.email=test@example.invalid commit -qm Import
cp -r "$checkout/manifests/saxpy" .
finding=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_FLAGS_DEBUG= -DKERNPACK_WITH_LLVM=OFF
  -DKERNPACK_BOOTSTRAP_ARGS=-DCMAKE_CXX_FLAGS_RELEASE=-O0 "-DCUDAToolkit_ROOT=$CUDA_HOME")

works() {
  configure "$@"
  said "building its compiler"
  build
  runs saxpy/saxpy
  configure
  never_said "building its compiler"
  builds_nothing
  install_to "$scratch/prefix"
  test ! -e "$scratch/prefix/include/kernpack"
}

works "-DURL=file://$scratch/repository"
rm -rf "$out"
git clone -q "$scratch/repository" "$out/_deps/kernpack-src"
works
