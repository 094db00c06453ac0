"""What reaches the driver when a Triton kernel is called, beside what Triton itself would launch."""

import ctypes as c
import struct
import subprocess
import sys

import pytest
from fake_arrays import Array

import kernpack
from kernpack._build import PROGRAM

triton = pytest.importorskip("triton")
# A fake tensor map, its shape and its strides.
DESCRIPTOR = ("9Q", "i", "i", "q", "q")


@pytest.fixture(scope="module")
def path(root, tmp_path_factory):
    made = tmp_path_factory.mktemp("triton") / "features.kernpack"
    manifest = root / "tests/python/triton/features.yaml"
    command = [PROGRAM, "build", manifest, "--python", sys.executable, "-o", made]
    said = subprocess.run(command, capture_output=True, text=True, check=False)
    assert said.returncode == 0 and "warning" not in said.stderr.lower(), said.stderr
    return made


@pytest.fixture(scope="module")
def features(path):
    return kernpack.open(path)


def program(*words, status=0):
    done = subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return " ".join((done.stdout + done.stderr).split())


def instructions(cubin):
    """Its sections of machine code."""
    (start,), (count, names) = (
        struct.unpack_from("Q", cubin, 40),
        struct.unpack_from("HH", cubin, 60),
    )
    sections = [struct.unpack_from("I20xQQ", cubin, start + 64 * i) for i in range(count)]
    table = cubin[sections[names][1] :]
    return [
        cubin[at : at + size] for name, at, size in sections if table[name:].startswith(b".text")
    ]


class Tensor:
    """An array as Triton's own launch sees it."""

    def __init__(self, array):
        self.dtype, self.data_ptr = array.dtype, lambda: array.address


@pytest.fixture
def own_launch(root, monkeypatch, tmp_path):
    """Compiles what Triton would launch on a 9.0 device."""
    monkeypatch.syspath_prepend(root / "compiler/python")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    from kernpack_triton_kernel import load

    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path])
    device = {"capability": 90, "multiprocessors": 132, "max_shared_memory": 227 << 10}
    module = load(
        {"source": root / "tests/python/triton/features.py", "device": device, "folders": []}
    )
    triton.runtime.driver.active.get_current_stream = lambda device: 0

    def compile_for(name, *arguments, **keywords):
        function = getattr(module, name)
        function = function.fn if hasattr(function, "configs") else function
        given = [Tensor(each) if isinstance(each, Array) else each for each in arguments]
        return function.run(*given, grid=(1,), warmup=True, **keywords)

    return compile_for


def half(length, offset=0):
    return Array(length, dtype="float16", offset=offset)


def assert_as_triton(driver, compiled):
    assert instructions(driver.last.code) == instructions(compiled.asm["cubin"]) != []
    assert driver.last.block == 32 * compiled.metadata.num_warps
    assert driver.last.shared_memory == compiled.metadata.shared


@pytest.mark.parametrize(
    ("n", "offset", "biased"),
    [(1024, 0, True), (1024, 0, False), (1040, 0, True), (1001, 0, False), (1001, 2, True)],
)
def test_the_code_is_tritons_own_for_these_arguments(
    features, driver, own_launch, n, offset, biased
):
    x, bias, out = half(n, offset), half(n, offset) if biased else None, half(n, offset)
    driver.formats = ("P",) * (2 + biased) + ("i", "P", "P")
    features.add(x, bias, out)
    assert_as_triton(driver, own_launch("add", x, bias, out, n, SIZE=512, THEN="relu", num_warps=2))
    assert driver.last.values == [*(each.address for each in (x, bias, out) if each), n, 0, 0]
    assert driver.last.grid == (-(-n // 512), 1, 1)


@pytest.mark.parametrize(
    ("rows", "width", "pitch", "step", "offset"),
    [(32, 96, 128, 1, 0), (7, 4096, 4096, 1, 0), (7, 201, 203, 1, 0), (7, 33, 99, 3, 4)],
)
def test_a_stride_of_one_and_a_heuristics_size_are_compiled_in(
    features, driver, own_launch, rows, width, pitch, step, offset
):
    x, out = Array(rows, width, strides=(pitch, step), offset=offset), Array(rows, offset=offset)
    driver.formats = ("P", "P", "i", "i", "i", *["i"] * (step != 1), "P", "P")
    features.row_sums(x, out)
    assert_as_triton(driver, own_launch("row_sums", x, out, rows, width, pitch, step))
    assert driver.last.values[2:] == [rows, width, pitch, *[step] * (step != 1), 0, 0]


def test_the_host_makes_a_tensor_map_of_each_described_array(features, driver):
    x = Array(40, 96, strides=(100, 1))
    driver.formats = (*DESCRIPTOR, *DESCRIPTOR, "i", "P", "P")
    out = features.double_described(x)
    float32, swizzle_128 = 7, 3
    assert driver.last.values == [
        *(x.address, 96, 40, 400, 32, 16, float32, swizzle_128, 1, 40, 96, 100, 1),
        *(out.address, 96, 40, 384, 32, 16, float32, swizzle_128, 0, 40, 96, 96, 1),
        *(96, 0, 0),
    ]


def test_a_device_without_tensor_maps_gets_a_descriptors_numbers(features, driver):
    x = Array(40, 96, strides=(100, 1), device=1)
    driver.formats = ("P", "q", "q", "q", "q", "?")
    features.double_described(x)
    assert driver.last.values == [x.address, 40, 96, 100, 1, True]


def test_what_no_descriptor_can_describe_is_refused(features, driver):
    with pytest.raises(kernpack.Error, match=r"`pitch % 4 == 0` \(pitch = 97\) is false"):
        features.double_described(Array(40, 96, strides=(97, 1)))
    with pytest.raises(kernpack.Error, match=r"`aligned\(x, 4\)` .* is false"):
        features.kernel("fetch").launch(Array(16, 32, offset=4), Array(512), grid=1)
    features.double_described(Array(0, 96))
    assert not driver.launches


def test_a_gluon_kernel_gets_its_descriptor_in_a_plain_launch(features, driver):
    x, out = Array(16, 32), Array(512)
    driver.formats = (*DESCRIPTOR, "P")
    features.kernel("fetch").launch(x, out, grid=1)
    assert driver.last.values[:6] == [x.address, 32, 16, 128, 32, 16]
    assert (driver.last.values[-1], driver.last.block) == (out.address, 128)


def test_scratch_memory_is_there_for_the_launch_alone(features, driver):
    held = []
    driver.formats = ("P", "P", "i", "i", "P", "P")
    driver.on_launch = lambda: held.append(driver.library.fake_scratch_bytes())
    features.double_describing(Array(40, 100))
    assert driver.last.grid == (3, 4, 1)
    assert held == [driver.last.values[4]] == [12 * 2 * 128]
    assert driver.library.fake_scratch_bytes() == 0
    with pytest.raises(kernpack.Error, match=r"aligned\(x, 4\)"):
        features.double_describing(Array(40, 100, offset=4))


def test_clusters_and_launch_attributes_come_from_the_metadata(features, driver):
    x, out, driver.formats = Array(5000), Array(5000), ()
    features.launched(x, out=out, factor=2, launch="cluster")
    assert (driver.last.grid, driver.last.cluster, driver.last.attributes) == ((10, 1, 1), 2, 1)
    choice = features.launched.choice(x, out=out, factor=2, launch="cluster")
    for geometry in ({"grid": 5}, {"grid": choice.grid, "cluster": choice.cluster}):
        choice.kernel.launch(x, out, 5000, 2.0, **geometry)
        assert (driver.last.grid, driver.last.cluster) == ((10, 1, 1), 2)
    features.launched(x, out=out, factor=2, launch="eager")
    assert (driver.last.grid, driver.last.cluster, driver.last.attributes) == ((5, 1, 1), 0, 2)


def test_each_kind_of_number_arrives_whole(features, driver):
    out, values = Array(1, dtype="float64"), [True, -3, 1 << 40, (1 << 64) - 1, 0.1, 1.5]
    driver.formats = ("P", "?", "b", "q", "Q", "d", "e")
    features.kernel("numbers").launch(out, *values, grid=1)
    assert driver.last.values == [out.address, *values]


def test_c_calls_it_too(path, driver, build_folder):
    library = c.CDLL(str(build_folder / "runtime/libkernpack.so"))
    package, call = c.c_void_p(), c.c_void_p()
    assert library.kernpack_package_open(bytes(path), c.byref(package)) == 0
    assert (
        library.kernpack_package_call(package, b"add", None, c.c_size_t(0), None, c.byref(call))
        == 0
    )
    values = [c.c_void_p(256), c.c_void_p(), c.c_void_p(512), c.c_int(1001)]
    addresses = (c.c_void_p * 4)(*map(c.addressof, values))
    sizes = (c.c_size_t * 4)(*map(c.sizeof, values))
    driver.formats = ("P", "P", "i", "P", "P")
    assert library.kernpack_call_launch(call, None, addresses, sizes, c.c_size_t(4)) == 0
    assert (driver.last.values, driver.last.block) == ([256, 512, 1001, 0, 0], 64)
    library.kernpack_call_release(call)
    library.kernpack_package_release(package)


def test_a_call_chooses_between_triton_and_cpp(features, driver, path):
    driver.formats = ()
    features.scale(Array(4096), factor=2)
    assert (driver.last.symbol, driver.last.grid[0], driver.last.block) == ("scale", 2, 128)
    features.scale(Array(4096), factor=2, way="cpp")
    assert (driver.last.symbol[:2], driver.last.grid[0], driver.last.block) == ("_Z", 128, 32)
    assert "chosen way=cpp" in program("explain", path, "scale", "--device=10.0", "--size", "n=64")


def test_list_explain_and_errors_say_what_the_code_needs(path):
    listed = program("list", path)
    assert "sm_80 8.0, 8.6, 8.9 CUDA" in listed and "sm_90a 9.0 CUDA" in listed
    explained = program("explain", path, "add", "--device=9.0", "--size", "n=1001")
    assert "for bias == 0, aligned(x, 8), aligned(out, 8)" in explained
    error = program("link", path, "add", "--device=10.0", "-o", "/dev/null", status=1)
    assert "machine code for sm_90a, which does not run on 10.0" in error
    assert "with an architecture for sm_100" in error


def test_a_stripped_package_keeps_its_specializations(path, driver, tmp_path):
    program("strip", path, "--arch", "90", "-o", tmp_path / "small.kernpack")
    program("verify", tmp_path / "small.kernpack")
    small, driver.formats = kernpack.open(tmp_path / "small.kernpack"), ()
    small.add(half(1024))
    small.add(half(1001))
    assert driver.launches[0].code != driver.launches[1].code
