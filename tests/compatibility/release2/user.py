"""A user of the rest of release 0.2's Python interface, on the fake 9.0 device."""

import dataclasses
import pickle
import struct
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import pytest

import kernpack

HERE = Path(__file__).parent
SOURCE = "__device__ int one(int x) { return x; } __device__ int two(int x) { return x * N; }"


@dataclasses.dataclass
class Choices:
    letter: int
    at: tuple


class Stream:
    cuda_stream = 0


def use_calls(driver, array):
    package = pickle.loads(pickle.dumps(kernpack.open(HERE / "everything.kernpack")))
    assert all(hasattr(kernpack, name) for name in ("Array", "Stream", "Struct", "Call"))
    driver.formats = ("bx2h", "P", "i")
    out = array(2, dtype="int32")
    named = namedtuple("Named", "letter at")
    fields = (-7, (1, 2))
    for choices in (Choices(*fields), named(*fields), list(fields), named(*fields)._asdict()):
        package.pick(choices, out, stream=Stream())
        assert driver.last.values == [-7, 1, 2, out.address, 2]
    choice = package.pick.choice(Choices(*fields), out)
    assert isinstance(choice, kernpack.CallChoice) and isinstance(choice.kernel, kernpack.Kernel)
    assert (choice.grid, choice.cluster) == ((2, 1, 1), (1, 1, 1))
    assert (choice.cooperative, choice.programmatic) == (False, False)
    assert choice.kernel.constant("bytes", device="8.0") == 6
    package.check(stream=0)


def use_kernels(driver, array, folder):
    package = kernpack.open(HERE / "everything.kernpack")
    (folder / "mine.cu").write_text('#include "n.h"\n' + SOURCE)
    for code in (
        kernpack.Code.source(SOURCE, function="one, two", flags=["-DN=77"], headers={}),
        kernpack.Code.file(
            folder / "mine.cu", "one, two", flags=[], headers={"n.h": "#define N 77"}
        ),
    ):
        kernel = package.kernel("apply", {"step": 3}, slots={"steps": code}, form="lto")
        assert b", 77;" in kernel.link_for(device="13.0")
    for make in (kernpack.Code.ltoir, kernpack.Code.fatbin):
        with pytest.raises(kernpack.Error):
            package.kernel("apply", slots={"steps": make(b"no code", function="f, g")}).preload()
    with pytest.raises(kernpack.Error):
        package.kernel(
            "apply", slots={"steps": kernpack.Code.ptx(text="", function="f, g")}
        ).preload()

    kernel = package.kernel("apply", step=5)
    started = kernpack.prefetch([kernel])
    started.wait()
    assert isinstance(started, kernpack.Prefetch) and started.done()
    driver.formats = ("P",)
    kernel.launch(array(1, dtype="int32"), grid=1, block=1, cooperative=True, programmatic=True)
    assert (kernel.name, driver.last.attributes) == ("apply", 2)
    kernel.write_global("calls", 9, "i", stream=0)
    assert kernel.read_global("calls", format="i", stream=0) == 9
    assert kernel.read_global("calls") == struct.pack("i", 9)
    kernel.check(stream=0)
    choice, attributes = kernel.choice(), kernel.attributes()
    assert isinstance(choice, kernpack.Choice) and isinstance(attributes, kernpack.Attributes)
    assert (choice.route, choice.form, choice.values) == ("prelinked", "lto", {"step": "5"})
    assert attributes.registers + attributes.static_shared_memory >= 0
    assert attributes.local_memory + attributes.constant_memory >= 0
    assert kernel.occupancy(block_size=32, shared_memory=0) > 0


def use_errors():
    assert {kernpack.Error, ValueError, TypeError} <= set(kernpack.ArgumentError.__mro__)
    assert {kernpack.Error, RuntimeError} <= set(kernpack.DeviceError.__mro__)
    fields = {"message", "file", "line", "block", "thread"}
    assert fields <= set(kernpack.DeviceError.__annotations__)
    with pytest.raises(kernpack.Error) as caught:
        kernpack.open(HERE / "both.kernpack").kernel("copy").link_for("7.5")
    error = caught.value
    assert error.code == "no_route" and error.cause
    assert all(part in str(error) for part in (error.cause, error.remedy, error.log))


def use_tools(folder):
    steps = []
    built = kernpack.build(
        HERE / "both.yaml",
        architectures=[80],
        forms=["ptx"],
        include_dirs=[HERE],
        defines={"A": 1},
        nvcc_flags=["-lineinfo"],
        nvcc=None,
        jobs=1,
        progress=lambda number, total, work: steps.append(number),
    )
    assert built.kernels == ["copy"] and steps == [1, 2]
    module = [sys.executable, "-m"]
    version = subprocess.check_output([*module, "kernpack", "--version"], text=True)
    assert version.split() == ["kernpack", kernpack.__version__]
    for flag in ("-o", "--output"):
        subprocess.check_call([*module, "kernpack.stubs", built.path, flag, folder / "both.pyi"])
    assert "\ncopy: " in (folder / "both.pyi").read_text()
