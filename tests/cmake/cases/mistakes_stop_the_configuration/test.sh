# Each mistake is followed by the words that must explain it.
# shellcheck shell=bash disable=SC2034,SC2154
refused() {
  echo "$1" >mistake.cmake
  fails_with "$2" configure "${@:3}"
}
add='add_cuda_jit_kernels(k MANIFESTS demo.yaml'
cp demo.yaml twin.yaml
printf 'package: demo\nkernels:\n  fill: {sorces: fill.cu}\n' >wrong.yaml

refused 'add_cuda_jit_kernels(k MANIFEST demo.yaml)' "unknown argument 'MANIFEST'"
refused "$add ARCHITECTURE 80)" "unknown argument 'ARCHITECTURE'"
refused "$add FORMS lto EXTERN)" "unknown argument 'EXTERN'"
refused "$add EXTERNAL yes)" "unknown argument 'yes'"
refused "$add LINK_LIBRARIES headers EXTERN)" "'EXTERN', in the LINK_LIBRARIES of k, is neither"
refused "$add LINK_LIBRARIES heders)" "'heders', in the LINK_LIBRARIES of k, is neither"
refused 'add_cuda_jit_kernels(k)' "MANIFESTS needs a value"
refused "$add absent.yaml)" "there is no file '$src/absent.yaml'"
refused "$add ARCHITECTURES 81)" "has no architecture 81"
refused "$add FORMS sass)" "'sass'"
refused 'add_cuda_jit_kernels(k MANIFESTS wrong.yaml)' "wrong.yaml:3:10: error:"
refused "$add twin.yaml)" "k has two packages named 'demo'"
refused "$add EXTERNAL)
  add_cuda_jit_kernels(j MANIFESTS twin.yaml EXTERNAL)" "k and j are both EXTERNAL"
refused "$add)
  add_cuda_jit_kernels(j MANIFESTS twin.yaml)
  add_executable(app main.cpp)
  target_link_libraries(app k j)" "KERNPACK_OWNER_OF_demo"
refused 'import_cuda_jit_kernels(k FILE demo.yaml)' "unknown argument 'FILE'"
refused 'import_cuda_jit_kernels(k PACKAGE demo.yaml)' "kernpack cannot use"
refused 'install_cuda_jit_packages(headers)' "'headers' is no target of add_cuda_jit_kernels"
refused "$add)
  install_cuda_jit_packages(k DESTINATON lib)" "unknown argument 'DESTINATON'"
refused "$add)
  verify_cuda_jit_packages(k EVERY)" "unknown argument 'EVERY'"
refused 'find_package(kernpack 999 REQUIRED)' 'compatible with requested version "999"'
refused "$add)" "which is not kernpack" "-DKERNPACK_COMPILER=$cmake"
