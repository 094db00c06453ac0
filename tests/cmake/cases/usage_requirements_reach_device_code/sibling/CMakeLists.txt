# Links a target that neither the kernels' directory nor the top one sees.
add_library(far::headers INTERFACE IMPORTED)
target_compile_definitions(far::headers INTERFACE FROM_FAR_IMPORT)
add_library(sibling INTERFACE)
target_link_libraries(sibling INTERFACE far::headers)
