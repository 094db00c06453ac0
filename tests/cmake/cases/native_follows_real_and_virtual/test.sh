# Each suffix gives its own images, and a change of suffix builds that architecture again.
# shellcheck shell=bash disable=SC2034,SC2154
route_for() {
  logged "$kernpack" explain "$(package demo)" fill --device "$1" --driver 13.9
  said "$2 chosen"
}
configure '-DCMAKE_CUDA_ARCHITECTURES=75-virtual;80-real'
build
route_for 7.5 'sm_75 native (driver)'
route_for 8.6 'sm_80 native'
route_for 9.0 'sm_75 native (driver)'

configure '-DCMAKE_CUDA_ARCHITECTURES=75-virtual;80'
build
rebuilt fill@80
route_for 9.0 'sm_80 native (driver)'
builds_nothing
