# The caller is compiled again when the kernel's types change, though its own header does not.
# shellcheck shell=bash disable=SC2034,SC2154
configure
fails_with "demo::fill: the types in void(Real*) are not those" build

configure -DCMAKE_CXX_FLAGS=-DWIDE
build
runs app
builds_nothing

sed -i 's/WIDE/NARROW/' demo.yaml
fails_with "demo::fill: the types in void(Real*) are not those" build
