# The library that two kernels share follows edits of their source, and ends with its reason.
# shellcheck shell=bash disable=SC2034,SC2154
drain_holds() {
  logged "$kernpack" link "$(package demo)" drain --device 9.0 --emit ptx -o "$scratch/drain.ptx"
  grep -c "$1" "$scratch/drain.ptx" || true
}
configure
build
runs app
same "$(drain_holds 1001)" 1
builds_nothing

sed -i 's/1001/2002/' fill.cu
build
same "$(drain_holds 2002)" 1

sed -i 's/\*out = level/*out = 0/' fill.cu
build
same "$(drain_holds 2002)" 0
