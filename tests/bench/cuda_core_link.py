"""Prints the milliseconds that cuda.core's Linker takes to link fatbins and load a kernel."""

import sys
import time
from pathlib import Path

from cuda.core import Device, Linker, LinkerOptions, ObjectCode

device = Device()
device.set_current()
inputs = [ObjectCode.from_fatbin(Path(path).read_bytes()) for path in sys.argv[2:]]
options = LinkerOptions(arch=f"sm_{device.arch}", link_time_optimization=True)
start = time.perf_counter()
Linker(*inputs, options=options).link("cubin").get_kernel(sys.argv[1])
print((time.perf_counter() - start) * 1000)
