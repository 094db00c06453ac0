# Unpacks what cpack makes, and builds the saxpy example against it.
# shellcheck shell=bash disable=SC2034,SC2154
needs dpkg-deb dpkg-shlibdeps file
dpkg-query -S "$(ldd "$kernpack" | awk '/yaml-cpp/ { print $3 }' | xargs realpath)" >/dev/null ||
  skip "kernpack links libraries that are not Debian's"
pack_with DEB
logged dpkg-deb --field "$scratch"/packed/kernpack_*.deb Depends
said libyaml-cpp
dpkg-deb --extract "$scratch"/packed/kernpack_*.deb "$scratch/unpacked"
finding=("-DCMAKE_PREFIX_PATH=$scratch/unpacked/usr")
example_works
