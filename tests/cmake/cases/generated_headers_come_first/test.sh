# Units wait for generated headers, and only those that include one are rebuilt with it.
# shellcheck shell=bash disable=SC2034,SC2154
for name in own passed_on by_target; do echo "constexpr int $name = 1;" >$name.in; done
configure
build --parallel 4
rebuilt fill@80 sum@80
echo "constexpr int own = 2;" >own.in
build
rebuilt sum@80
builds_nothing
