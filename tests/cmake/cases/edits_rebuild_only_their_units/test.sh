# Each edit is followed by the list of units that it may rebuild.
# shellcheck shell=bash disable=SC2034,SC2154
echo 'constexpr int nested = 1;' >nested.cuh
configure
build
rebuilt fill@80 value@80
builds_nothing

echo 'constexpr int nested = 2;' >nested.cuh
build
rebuilt value@80

sed -i 's/size: \[1, 2\]/size: [1, 2, 4]/; 1i# Every line moves down.' demo.yaml
build
rebuilt fill@80

sed -i '1i# A comment.' demo.yaml
build
rebuilt
never_said Packing

sed -i 's/#include "nested.cuh"/constexpr int nested = 3;/' value.cuh
rm nested.cuh
build
rebuilt value@80

sed -i 's/architectures: \[80\]/architectures: [80, 90]/' demo.yaml
build
rebuilt fill@90 value@90
configure
builds_nothing

sed -i 's/package: demo/package: renamed/' demo.yaml
configure
same "$(find "$out" -name kernels.hpp | sed 's|.*/include/||')" renamed/kernels.hpp
