# A C program links the static runtime and the shared one, with no CMake.
# shellcheck shell=bash disable=SC2034,SC2154
needs pkg-config "${CC:=cc}"
use_moved_install
PKG_CONFIG_PATH=$(dirname "$(find "$scratch/kernpack" -name kernpack.pc)")
export PKG_CONFIG_PATH
logged "$scratch/kernpack/bin/kernpack" build demo.yaml -o demo.kernpack
for name in kernpack kernpack-c; do
  same "kernpack $(pkg-config --modversion $name)" "$("$kernpack" --version)"
  read -ra flags <<<"$(pkg-config --cflags --libs $name)"
  logged "$CC" open.c "${flags[@]}" "-Wl,-rpath,$(pkg-config --variable=libdir $name)" -o open
  logged ./open demo.kernpack
done
