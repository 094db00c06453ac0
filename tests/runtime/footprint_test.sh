#!/usr/bin/env bash
# Takes the shared library, the static one and the build type.
set -euo pipefail
fail() { echo "$1" >&2; exit 1; }

stripped=$(mktemp)
trap 'rm -f "$stripped"' EXIT
strip -o "$stripped" "$1"
size=$(stat -c %s "$stripped")
echo "stripped: $size bytes"
[ "$3" != Release ] || [ "$size" -lt 500000 ] || fail "the runtime has 500 KB or more"

! readelf -d "$1" | grep NEEDED | grep -Ev 'lib(stdc\+\+|m|gcc_s|c|dl|pthread)\.so|ld-linux' ||
  fail "the runtime needs another library at load time"
! nm -DC --defined-only "$1" | grep -E 'kernpack::|flatbuffers' ||
  fail "the shared library exports more than the C interface"
! readelf -sW "$2" | awk '$5 != "LOCAL" && $6 == "DEFAULT" && $7 != "UND" { print $8 }' |
  grep -E '^_Z(N|NK|TV|TI|TS)N?(8kernpack|11flatbuffers|15kernpack_format)' ||
  fail "the static library has symbols that are not hidden"
