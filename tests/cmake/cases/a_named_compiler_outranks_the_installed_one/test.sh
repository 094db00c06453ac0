# The installed program is broken, so only the named one can have built the package.
# shellcheck shell=bash disable=SC2034,SC2154
use_moved_install
printf '#!/bin/sh\nexit 1\n' >"$scratch/kernpack/bin/kernpack"
config=Release
fails_with "kernpack cannot use" configure
configure "-DKERNPACK_COMPILER=$kernpack"
build --target kernels
config=Debug
configure
