# A CMake project written against release 0.2.
# shellcheck shell=bash disable=SC2034,SC2154
stored=$case_folder/../release2
grep -v '^architectures' "$stored/both.yaml" >both.yaml
cp "$stored/copy.cuh" .
configure
build
runs app
logged "$kernpack" list "$(package both)"
said "kernel copy, for 86"

mkdir shipped
cp "$stored/both.cu12.kernpack" shipped
KERNPACK_PACKAGE_PATH=$PWD/shipped runs either
said "built with CUDA 12"
