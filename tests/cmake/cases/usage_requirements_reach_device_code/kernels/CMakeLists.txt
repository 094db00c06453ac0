# Links a target that only this directory sees, and one that does not exist yet.
add_library(near::headers INTERFACE IMPORTED)
target_compile_definitions(near::headers INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:FROM_NEAR_IMPORT>")
add_cuda_jit_kernels(kernels MANIFESTS ../demo.yaml LINK_LIBRARIES early late near::headers sibling)
