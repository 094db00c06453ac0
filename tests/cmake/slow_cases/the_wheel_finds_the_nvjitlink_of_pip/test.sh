# Builds the wheel example, and installs it with its dependencies in an empty environment.
# shellcheck shell=bash disable=SC2034,SC2154
needs python3
[[ $("$CUDACXX" --version) == *"release 13."* ]] || skip "the example depends on CUDA 13's wheels"
use_moved_install
cp -r "$checkout/manifests/wheel" .
python3 -m venv "$scratch/python" || skip "python3 has no venv"
pip=("$scratch/python/bin/pip" --disable-pip-version-check)
logged "${pip[@]}" install scikit-build-core nanobind || skip "pip cannot get the build tools"
CMAKE_PREFIX_PATH=$scratch/kernpack logged "${pip[@]}" wheel --no-deps --no-build-isolation ./wheel
logged "${pip[@]}" install ./axpy-*.whl
rm -r "$scratch/kernpack" wheel

logged env -u CUDA_HOME -u LD_LIBRARY_PATH "$scratch/python/bin/python" -c '
import axpy
assert axpy.link_for(9, 0).startswith(b"\x7fELF")
print(*{line.split()[-1] for line in open("/proc/self/maps") if "nvJitLink" in line})'
said "/site-packages/nvidia/"
