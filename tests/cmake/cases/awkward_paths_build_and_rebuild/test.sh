# The sources, and the build tree as far as CMake allows, are in folders with awkward names.
# shellcheck shell=bash disable=SC2034,SC2154
src="$scratch/a b,c\$e é"
mv "$scratch/src" "$src"
# CMake's makefiles cannot name a project whose own folder has a #.
kernels="$src/d#e"
mkdir "$kernels"
mv "$src"/{demo.yaml,fill.cu} "$kernels"
sed -i 's|demo.yaml|"d#e/demo.yaml"|' "$src/CMakeLists.txt"
cd "$kernels" || exit
echo 'constexpr int value = 1;' >value.cuh
sed -i '1a#include "value.cuh"' fill.cu

# CMake 3.25 refuses a # in the output of a custom command, and loses its depfile if the build
# tree's path has a $. Then everything builds, but every time.
out="$scratch/f\$g"
configure
build --target kernels

out="$scratch/h i,j ü"
configure -DCMAKE_CUDA_ARCHITECTURES=80
build
runs app
build --target kernels
rebuilt
echo 'constexpr int value = 2;' >value.cuh
build --target kernels
rebuilt fill@80
build --target kernels
rebuilt
