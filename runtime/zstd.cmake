# Makes one object of core/zstd/decompress.cpp and of what that needs from zstd's static library, and
# sets zstd_object to it. No symbol of zstd stays visible.

find_path(KERNPACK_ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(KERNPACK_ZSTD_LIBRARY libzstd.a REQUIRED)

add_library(kernpack_decompress OBJECT core/zstd/decompress.cpp)
target_include_directories(kernpack_decompress PRIVATE include core)
target_include_directories(kernpack_decompress SYSTEM PRIVATE "${KERNPACK_ZSTD_INCLUDE_DIR}")
target_compile_options(kernpack_decompress PRIVATE -fno-lto -fno-sanitize=all)
set_target_properties(kernpack_decompress PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)

set(zstd_object "${CMAKE_CURRENT_BINARY_DIR}/zstd.o")
# A weak reference takes nothing from an archive. That leaves out the decoders of the formats before
# 1.0, which are a third of the code, and zstd's checksums and messages. Nothing throws through the
# rest, so it needs no unwind tables.
add_custom_command(
  OUTPUT "${zstd_object}"
  BYPRODUCTS zstd.a
  COMMAND "${CMAKE_OBJCOPY}" --wildcard "--weaken-symbol=Z*v0[1-7]_*" "--weaken-symbol=ZSTD_XXH*"
          --weaken-symbol=ERR_getErrorString --remove-section=.eh_frame
          "${KERNPACK_ZSTD_LIBRARY}" zstd.a
  COMMAND "${CMAKE_LINKER}" -r -o "${zstd_object}" $<TARGET_OBJECTS:kernpack_decompress> zstd.a
  COMMAND "${CMAKE_OBJCOPY}" --wildcard "--keep-global-symbol=_Z*" "--keep-global-symbol=DW.ref.*"
          "${zstd_object}"
  DEPENDS kernpack_decompress $<TARGET_OBJECTS:kernpack_decompress> "${KERNPACK_ZSTD_LIBRARY}"
  VERBATIM)
add_custom_target(kernpack_zstd_object DEPENDS "${zstd_object}")
