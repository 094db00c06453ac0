# Without the CUDA language kernpack decides the conditions; with it CMake does. They must agree.
# shellcheck shell=bash disable=SC2034,SC2154
configure
said "far::headers, which sibling links, is not visible"
build
cp "$(package demo)" without.kernpack

out=$scratch/with-cuda
configure -DALSO=CUDA -DCMAKE_CUDA_ARCHITECTURES=OFF
never_said "is not visible"
build
cmp without.kernpack "$(package demo)"
