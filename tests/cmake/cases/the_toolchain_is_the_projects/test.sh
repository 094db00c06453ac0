# System folders, the compiler's own arguments, direct links, repointed links, included manifests
# and compile_commands.json.
# shellcheck shell=bash disable=SC2034,SC2154
echo 'kernels: {fill: {sources: fill.cu, options: {defines: {OWN: 1}}}}' >kernels.yaml
for version in 1 2; do
  mkdir "v$version"
  echo "inline __device__ int vendor_value() { int unused; return ${version}000; }" \
    >"v$version/vendor.h"
done
ln -s v1 vendor
stores() {
  logged "$kernpack" link "$(package demo)" fill --device 9.0 --emit ptx -o "$scratch/fill.ptx"
  grep -qw "$1" "$scratch/fill.ptx" || fail "the kernel does not store $1"
}

CUDACXX="$CUDACXX -DARGUMENT=20" configure -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
build
stores 1321
builds_nothing
entry=$(grep '"command".*fill.cu' "$out/compile_commands.json" | head -1)
for flag in -xcuda -DOWN=1 -DDIRECT=300 "$src/vendor"; do
  [[ $entry == *"$flag"* ]] || fail "compile_commands.json lacks $flag: $entry"
done

# The other version is older than everything that was built.
ln -sfn v2 vendor
build
stores 2321

sed -i 's/OWN: 1/OWN: 2/' kernels.yaml
build
stores 2322
