# A CMake project written against the first release.
# shellcheck shell=bash disable=SC2034,SC2154
cp "$case_folder/../version1.kernpack" .
configure "-DKERNPACK_COMPILER=$kernpack" "-DKERNPACK_NVCC=$CUDACXX" -DKERNPACK_PYTHON=python3
build
test -s "$out/old-90.kernpack" -a -s "$out/c-library"
logged "$ctest" --test-dir "$out" -C "$config" --no-tests=error -R '^kernels.verify.demo$'
install_to "$scratch/prefix" --component all
logged "$scratch/prefix/tools/app"
mv "$scratch/prefix/data" "$scratch/elsewhere"
KERNPACK_PACKAGE_PATH=/none:$scratch/elsewhere logged "$scratch/prefix/tools/app"
