"""Makes calls such as `shift:4,256` on either driver, and prints what each has chosen."""

import ctypes as c
import sys
from array import array
from pathlib import Path

import kernpack

sys.path.append(str(Path(__file__).parents[1] / "fake"))
from fake_arrays import Array

driver = c.CDLL("libcuda.so.1")
context = c.c_void_p()
assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(c.byref(context), 0) == 0
assert driver.cuCtxSetCurrent(context) == 0


def on_device(numbers, *shape):
    data, address = numbers.tobytes(), c.c_void_p()
    assert driver.cuMemAlloc_v2(c.byref(address), c.c_size_t(len(data))) == 0
    assert driver.cuMemcpyHtoDAsync_v2(address, data, c.c_size_t(len(data)), None) == 0
    made = Array(*shape, dtype="int32" if numbers.typecode == "i" else "float32")
    made.managed.tensor.data = address
    return made


def ones(count, *shape):
    return on_device(array("f", [1] * count), *(shape or [count]))


package = kernpack.open(sys.argv[1])
for word in sys.argv[2:]:
    name, first, second = word.replace(":", ",").split(",")
    first, second = int(first), int(second)
    if name == "shift":
        arguments = {name: ones(first * second, first, second) for name in ("x", "out")}
    else:
        offsets = on_device(array("i", range(0, second + 1, second // first)), first + 1)
        arguments = {"values": ones(second), "offsets": offsets, "sums": ones(first)}
    call = getattr(package, name)
    call(**arguments)
    assert driver.cuStreamSynchronize(None) == 0
    choice = call.choice(**arguments)
    print(word, choice.values, choice.reason)
