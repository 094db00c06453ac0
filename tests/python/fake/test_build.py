import os
import subprocess
import sys
import zipfile

import pytest
from fake_arrays import Array

import kernpack

MANIFEST = """package: own
forms: lto
axes: {T: [float, int]}
kernels:
  first:
    sources: first.cu
    entry: first<$T>
    constants: {size: SIZE + MORE}
    call: {arrays: {in: [n]}, grid: n, block: size}
"""


@pytest.fixture
def manifest(tmp_path):
    folder = tmp_path / "a folder"
    folder.mkdir()
    (folder / "size.h").write_text("#define SIZE 32\n")
    (folder / "first.cu").write_text(
        '#include "size.h"\ntemplate <class T> __global__ void first(T* in) {}\n'
    )
    (folder / "own.yaml").write_text(MANIFEST)
    return folder / "own.yaml"


def test_build_is_cached_until_an_input_or_an_option_changes(manifest, driver):
    def block(more):
        steps = []
        own = kernpack.build(
            manifest, defines={"MORE": more}, progress=lambda *step: steps.append(step)
        )
        own.first(in_=Array(3, dtype="int32"))
        return driver.last.block, steps[:1]

    built = [(1, 2, "kernel 'first' for sm_75")]
    assert [block(0), block(0), block(1)] == [(32, built), (32, []), (33, built)]
    header = manifest.with_name("size.h")
    before = header.stat()
    header.write_text("#define SIZE 64\n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert block(0) == (64, built)


def test_a_relative_path_in_a_flag_is_read_from_each_directory(manifest, monkeypatch, driver):
    for more in (1, 2):
        folder = manifest.parent / str(more)
        folder.mkdir()
        (folder / "more.h").write_text(f"#define MORE {more}\n")
        monkeypatch.chdir(folder)
        own = kernpack.build(manifest, nvcc_flags=["-I.", "-include", "more.h"], progress=False)
        own.first(in_=Array(3, dtype="int32"))
        assert driver.last.block == 32 + more


def test_a_failed_build_raises_with_the_manifests_line(manifest, capsys):
    with pytest.raises(kernpack.Error, match=r'own.yaml:8:\d+: error: .*"MORE" is undefined'):
        kernpack.build(manifest)
    assert "[1/2] kernel 'first' for sm_75" in capsys.readouterr().err


def test_the_example_builds_a_wheel_for_every_platform(root, build_folder, tmp_path, driver):
    pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation"]
    settings = [f"-Ccmake.define.kernpack_DIR={build_folder}", "-w", tmp_path]
    subprocess.run([*pip, *settings, root / "manifests/ops"], check=True)
    with zipfile.ZipFile(tmp_path / "kernpack_ops-0.1.0-py3-none-any.whl") as wheel:
        names = sorted(name for name in wheel.namelist() if "dist-info" not in name)
        assert names == ["kernpack_ops/__init__.py", "kernpack_ops/ops.kernpack"]
        ops = kernpack.open(wheel.extract(names[1], tmp_path))
    assert ops.rms_norm(Array(3, 8), Array(8), epsilon=1e-5).shape == (3, 8)
    assert (driver.last.grid, driver.last.block, driver.last.shared_memory) == ((3, 1, 1), 256, 32)
