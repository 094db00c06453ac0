# A binary finds its package relative to itself, and takes a stripped one but not a different one.
# shellcheck shell=bash disable=SC2034,SC2154
configure
build
runs app
runs plugin/host
builds_nothing

install_to "$scratch/before"
mv "$scratch/before" "$scratch/prefix"
app=$scratch/prefix/bin/app
file=$scratch/prefix/share/consumer/demo.kernpack
logged "$app"
logged "$scratch/prefix/opt/far/away/host"

mv "$file" whole.kernpack
fails_with "cannot find the package 'demo.kernpack'" logged "$app"
logged "$kernpack" strip whole.kernpack --arch 90 -o "$file"
logged "$app"

sed -i 's/fill: {/renamed: {entry: fill, /' demo.yaml
logged "$kernpack" build demo.yaml -o "$file"
fails_with "does not match the header" logged "$app"
