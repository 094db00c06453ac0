# The call outranks the manifest, which outranks CMAKE_CUDA_ARCHITECTURES.
# shellcheck shell=bash disable=SC2034,SC2154
{ cat demo.yaml && echo 'architectures: 80'; } >listed.yaml
configure
build --target by_call
rebuilt fill@90
logged "$kernpack" extract "$(package demo)" -o images
same "$(find images -name '*lto*' | wc -l) $(find images -name '*ptx*' | wc -l)" "0 1"
build --target by_manifest
rebuilt fill@80
build --target by_variable
rebuilt fill@86
