# What the tests of both processors' wheels and archives share.
# shellcheck shell=bash
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
trap 'echo "FAILED: ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
cd "$folder" || exit

# usage: unpack_archive PROCESSOR
# Puts it in archive/. Its binaries must need the C library alone, from no directory of the builder's.
unpack_archive() {
  mkdir archive
  tar -xf "$root"/dist/kernpack-*-manylinux_2_28_"$1".tar.gz -C archive --strip-components=1
  readelf -d archive/bin/kernpack archive/lib/libkernpack.so | grep -E 'NEEDED|PATH' >needs
  if grep -Ev 'NEEDED.*\[(lib(c|m|dl|pthread|gcc_s)\.so|ld-linux)' needs; then return 1; fi
}
