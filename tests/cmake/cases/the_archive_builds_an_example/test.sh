# Unpacks what cpack makes, and builds the saxpy example against it.
# shellcheck shell=bash disable=SC2034,SC2154
pack_with TGZ
mkdir "$scratch/unpacked"
tar -xf "$scratch"/packed/kernpack-*.tar.gz -C "$scratch/unpacked" --strip-components=1
finding=("-DCMAKE_PREFIX_PATH=$scratch/unpacked")
example_works
