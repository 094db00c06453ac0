import ctypes
import pickle
import runpy
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fake_arrays import Array

import kernpack

NUMBERS = [True, -2, 2**64 - 1, 0.1, 1.5, ctypes.c_uint(9), None]


def test_a_launch_converts_each_number_to_its_parameter(calls, driver):
    calls.kernel("numbers").launch(*NUMBERS, grid=(2, 3), block=32, shared_memory=60_000)
    assert driver.last.values == [True, -2, 2**64 - 1, 0.1, 0x3FC0, 9, 0]
    assert (driver.last.grid, driver.last.shared_memory) == ((2, 3, 1), 60_000)


@pytest.mark.parametrize(
    ("position", "value", "message"),
    [
        (0, 2, "'flag' would be 2"),
        (1, 1.0, "'small' must be an integer, not float"),
        (2, -1, "'large' would be -1"),
        (2, 2**64, "'large' would be 18446744073709551616"),
        (5, {"low": 1}, "'bits.low' is not in the parameter's recorded layout"),
        (5, b"12", "'bits' must have 4 bytes, but has 2"),
        (6, Array(2, 2, strides=[1, 2]), "'anything' must be contiguous"),
        (6, Array(2, flags=1), "'anything' is read-only"),
    ],
)
def test_a_launch_refuses_what_does_not_fit(calls, driver, position, value, message):
    values = [*NUMBERS[:position], value, *NUMBERS[position + 1 :]]
    with pytest.raises(kernpack.ArgumentError, match=message):
        calls.kernel("numbers").launch(*values, grid=1, block=1)
    assert not driver.launches


def test_unknown_names_and_missing_files_are_ordinary_exceptions(calls, tmp_path):
    with pytest.raises(ValueError, match="did you mean 'tiled'"):
        calls.kernel("tild")
    with pytest.raises(ValueError, match="takes 2 arguments, but got 1"):
        calls.kernel("tiled").launch(None, grid=1, block=1)
    with pytest.raises(ValueError, match="has no `call`"):
        calls.call("numbers")
    with pytest.raises(FileNotFoundError):
        kernpack.open(tmp_path / "none")
    with pytest.raises(kernpack.Error, match="is no kernpack package") as raised:
        kernpack.open(__file__)
    assert pickle.loads(pickle.dumps(raised.value)).code == "bad_package"


def test_globals_and_constants(calls):
    tiled = calls.kernel("tiled")
    assert [tiled.constant("tile", device) for device in ("8.6", "9.0", None)] == [16, 64, 64]
    tiled.write_global("calls::stamp", -5, "i")
    assert tiled.read_global("calls::stamp", "i") == -5
    assert tiled.read_global("calls::stamp") == struct.pack("i", -5)
    with pytest.raises(ValueError, match="has 4 bytes, not 2"):
        tiled.write_global("calls::stamp", b"12")


def test_a_device_error_is_raised_by_the_package_and_by_the_kernel(calls, driver):
    def raise_error():
        record = driver.library.fake_variable(b"kernpack_device_error")
        ctypes.memmove(record, struct.pack("ii", 1, 41), 8)

    driver.on_launch = raise_error
    for owner in (calls, calls.kernel("tiled")):
        calls.tiled(count=2, out=Array(2, dtype="int32"))
        with pytest.raises(kernpack.DeviceError, match="'tiled'") as raised:
            owner.check()
        assert raised.value.line == 41
        owner.check()


def test_prefetch_links_in_the_background(calls, driver):
    kernel = calls.kernel("scale", type="f32", veclen=4)
    loads = []
    driver.on_load = lambda: loads.append(threading.get_ident())
    kernpack.prefetch([kernel]).wait()
    calls.scale(Array(4))
    assert len(loads) == 1 and loads != [threading.get_ident()]
    assert kernel.choice().values["veclen"] == "4"


def test_other_threads_run_during_a_link(calls, monkeypatch):
    monkeypatch.setenv("KERNPACK_CACHE_SIZE", "0")
    ticks, stop = [0], threading.Event()

    def count():
        while not stop.wait(0.0001):
            ticks[0] += 1

    # No thread is made to give up the lock, so only a link that releases it lets the other run.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(count)
        x, out, before = Array(4), Array(4), ticks[0]
        try:
            calls.scale(x, out=out)
            during = ticks[0] - before
        finally:
            stop.set()
            sys.setswitchinterval(interval)
    # The fake driver's hooks are Python too, and account for a few.
    assert during > 20


def test_threads_share_one_function(calls, driver):
    def work(size):
        return calls.scale(Array(size, dtype=("float32", "bfloat16")[size % 2])).shape[0]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(1, 201))) == list(range(1, 201))
    assert sorted(each.values[3] for each in driver.launches) == list(range(1, 201))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_package_goes_to_other_processes(calls, build_folder, tmp_path, monkeypatch, method):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(build_folder / "tests/python"))
    (tmp_path / "main.py").write_text(f"""
import multiprocessing, sys, kernpack
def work(package):
    package.kernel("tiled").launch(None, 0, grid=1, block=1)
    return package.kernel("tiled").choice().architecture
if __name__ == "__main__":
    package = kernpack.open(sys.argv[1])
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        print(pool.map(work, [package] * 2), {{"torch", "cupy", "numpy"}} & set(sys.modules))
""")
    output = subprocess.check_output([sys.executable, tmp_path / "main.py", calls.path], text=True)
    assert output == "['90', '90'] set()\n"


def test_a_package_of_format_1_takes_sized_values(root, driver):
    old = kernpack.open(root / "tests/compatibility/version1.kernpack")
    kernel, x = old.kernel("apply", type="f32"), Array(4)
    kernel.launch(x, grid=1, block=4)
    kernel.launch(ctypes.c_void_p(256), grid=1, block=4)
    assert [each.values for each in driver.launches] == [[x.address], [256]]
    with pytest.raises(ValueError, match="'argument 1' must be 8 bytes, such as a ctypes"):
        kernel.launch(1.0, grid=1, block=4)


def test_the_released_interface_still_works(root, driver):
    # The package has machine code for that device, and the fake driver loads no PTX.
    driver.library.fake_use_device(1)
    user = runpy.run_path(str(root / "tests/compatibility/calling_user.py"))
    user["use"](lambda shape, dtype: Array(*shape, dtype=dtype, device=1))


def test_a_stored_triton_kernel_needs_no_triton(root, driver, monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    stored = root / "tests/compatibility"
    user = runpy.run_path(str(stored / "specialized_user.py"))
    user["use"](stored / "specialized.kernpack", driver, Array)


def test_the_rest_of_release_2s_interface_still_works(root, driver, tmp_path):
    user = runpy.run_path(str(root / "tests/compatibility/release2/user.py"))
    user["use_calls"](driver, Array)
    user["use_kernels"](driver, Array, tmp_path)
    user["use_errors"]()
    user["use_tools"](tmp_path)
