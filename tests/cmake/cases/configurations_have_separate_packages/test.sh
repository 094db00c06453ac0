# Debug and Release live side by side in one tree.
# shellcheck shell=bash disable=SC2034,SC2154
CMAKE_GENERATOR="Ninja Multi-Config"
configure
build
debug=$(package demo)
config=Release
build
fails_with differ logged cmp "$debug" "$(package demo)"
config=Debug
builds_nothing
