# The install must serve another project after it has moved and the build tree has gone.
# shellcheck shell=bash disable=SC2034,SC2154
use_moved_install
sed 's/package: demo/package: second/' demo.yaml >second.yaml
configure
build
logged "$ctest" --test-dir "$out" -C "$config" --no-tests=error
said kernels.verify.demo
said kernels.verify.second
truncate -s -64 "$(package second)"
fails_with "1 tests failed out of 2" logged "$ctest" --test-dir "$out" -C "$config"

install_to "$scratch/before"
mv "$scratch/before" "$scratch/own"
rm -r "$out"
src=$src/downstream
configure "-Down_ROOT=$scratch/own"
build
runs app
