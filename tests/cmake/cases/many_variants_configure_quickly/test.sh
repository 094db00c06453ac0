# 1,300 variants may cost one second more than one. CPU time is steady on a busy machine.
# shellcheck shell=bash disable=SC2034,SC2154
milliseconds() {
  local TIMEFORMAT='%3U %3S'
  { time configure; } 2>&1 | awk '{ print int(1000 * ($1 + $2)) }'
}
configure
one=$(milliseconds)
cat >demo.yaml <<YAML
package: demo
architectures: [80, 90]
axes: {a: [$(seq -s, 100)], b: [$(seq -s, 13)]}
kernels:
  fill: {sources: fill.cu, entry: "fill<\$a, \$b>"}
YAML
many=$(milliseconds)
echo "configuring took $one ms for one variant, and $many ms for 1,300"
test $((many - one)) -lt 1000
