# The installed program is broken, so only the named one can have built the package.
# shellcheck shell=bash disable=SC2034,SC2154
use_moved_install
printf '#!/bin/sh\nexit 1\n' >"$scratch/kernpack/bin/kernpack"
# An install that CMake 4.2 or later has made chooses among configurations by that version's rules.
sed -i -E 's/^(cmake_policy\(VERSION [0-9.]+\.\.\.)[0-9.]+/\14.2/' \
  "$scratch"/kernpack/lib*/cmake/kernpack/kernpack-targets.cmake
config=Release
fails_with "kernpack cannot use" configure
configure "-DKERNPACK_COMPILER=$kernpack"
build --target kernels
config=Debug
configure
