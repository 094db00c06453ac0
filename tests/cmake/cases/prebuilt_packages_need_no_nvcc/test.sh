# The only nvcc that CMake or kernpack may use does not exist.
# shellcheck shell=bash disable=SC2034,SC2154
logged "$kernpack" build demo.yaml -o any-name.bin
rm demo.yaml fill.cu
CUDACXX=$scratch/nothing
configure
grep -q 'KERNPACK_NVCC-NOTFOUND' "$out/CMakeCache.txt"
build
runs app
runs external_app
builds_nothing

truncate -s 1600M any-name.bin
fails_with "Use EXTERNAL" logged "$kernpack" cmake-step import any-name.bin --source large.cpp
echo 'no package' >any-name.bin
fails_with "kernpack cannot use '$src/any-name.bin'" build
