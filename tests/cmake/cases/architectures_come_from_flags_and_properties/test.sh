# Whatever gives a plain CUDA target its architectures gives them to the kernels.
# shellcheck shell=bash disable=SC2034,SC2154
planned() {
  configure "$@"
  local steps
  steps=$(grep -rhoE 'Building unit [^"]* for sm_[0-9a-z.]+' "$out" --include='*.ninja' \
    --include=build.make | sed 's/.*sm_//' | sort -u | xargs)
  rm -rf "$out"
  echo "$steps"
}
torch='-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90'
torch+=' -gencode arch=compute_90,code=compute_90'
same "$(planned -DCMAKE_CUDA_ARCHITECTURES=OFF "-DCMAKE_CUDA_FLAGS=$torch")" "80.real 90"
same "$(planned '-DTORCH_CUDA_ARCH_LIST=3.5;8.0 9.0+PTX')" "80.real 90"
same "$(planned '-Dnamed=8.6 9.0+PTX' "-DCMAKE_CUDA_FLAGS=$torch")" "86 90"
same "$(planned -DCMAKE_CUDA_ARCHITECTURES=75 \
  '-Dafterwards=set_property(TARGET kernels PROPERTY CUDA_ARCHITECTURES 86-virtual 89)')" \
  "86.virtual 89"
same "$(planned \
  '-Dafterwards=target_compile_options(kernels PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-arch=sm_89>)')" 89

# What only the generated build can tell comes too late, and the build says so.
late='$<$<AND:$<CONFIG:Debug>,$<COMPILE_LANGUAGE:CUDA>>:-arch=sm_89>'
configure "-Dafterwards=target_compile_options(kernels PRIVATE $late)"
build
said 'and not for 89'
