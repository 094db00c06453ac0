"""Times an RMS norm of 4 x 1024 floats from Python. Takes the package, a folder, and what to time."""

import importlib.util
import json
import os
import statistics
import sys
import time
from pathlib import Path

import torch

PACKAGE, FOLDER, MODE = sys.argv[1:]
os.environ["TRITON_CACHE_DIR"] = f"{FOLDER}/triton"
# The same kernel, with the checks that a call makes.
BINDING = """
#include "rms_norm.cuh"
void rms_norm(tvm::ffi::TensorView x, tvm::ffi::TensorView weight, tvm::ffi::TensorView out,
              double epsilon) {
  for (const auto& each : {x, weight, out}) {
    TVM_FFI_ICHECK(each.dtype() == (DLDataType{kDLFloat, 32, 1}) && each.IsContiguous());
    TVM_FFI_ICHECK(each.device().device_type == kDLCUDA);
  }
  TVM_FFI_ICHECK(x.ndim() == 2 && weight.ndim() == 1 && out.ndim() == 2 && x.size(1) % 4 == 0);
  TVM_FFI_ICHECK(x.size(0) == out.size(0) && x.size(1) == out.size(1) && x.size(1) == weight.size(0));
  const auto stream = static_cast<cudaStream_t>(TVMFFIEnvGetStream(kDLCUDA, x.device().device_id));
  ops::rms_norm<float, 256, 4><<<x.size(0), 256, 32, stream>>>(
      static_cast<float*>(x.data_ptr()), static_cast<float*>(weight.data_ptr()),
      static_cast<float*>(out.data_ptr()), x.size(0), x.size(1), epsilon);
}
"""

x, weight, out = (torch.randn(shape, device="cuda") for shape in ((4, 1024), 1024, (4, 1024)))


def with_kernpack():
    import kernpack

    rms_norm = kernpack.open(PACKAGE).rms_norm
    return lambda: rms_norm(x, weight, out, 1e-6), lambda: rms_norm(x, weight)


def with_triton():
    from triton_rms_norm import rms_norm

    return (lambda: rms_norm[(4,)](x, weight, out, 1024, 1e-6, 1024),)


def with_tvm_ffi():
    import tvm_ffi.cpp

    rms_norm = tvm_ffi.cpp.load_inline(
        "rival",
        cuda_sources=BINDING,
        functions="rms_norm",
        extra_include_paths=[str(Path(__file__).parents[2] / "manifests" / "ops")],
        build_directory=f"{FOLDER}/tvm-ffi",
    ).rms_norm
    return lambda: rms_norm(x, weight, out, 1e-6)


def microseconds(call):
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(200):
        call()
    return (time.perf_counter() - start) / 200 * 1e6


def warm():
    calls = {"Triton": with_triton()[0]}
    calls["kernpack"], allocating = with_kernpack()
    if importlib.util.find_spec("tvm_ffi"):
        calls["apache-tvm-ffi"] = with_tvm_ffi()
    for call in calls.values():
        out.zero_()
        call()
        torch.testing.assert_close(out, torch.nn.functional.rms_norm(x, [1024], weight, 1e-6))
    calls |= {"`Tensor.add_`": lambda: out.add_(x), "add": lambda: torch.add(x, x)}
    calls["allocating"] = allocating
    rounds = [{name: microseconds(call) for name, call in calls.items()} for _ in range(301)]
    return {name: statistics.median(each[name] for each in rounds) for name in calls}


def first():
    torch.cuda.synchronize()
    start = time.perf_counter()
    {"kernpack": with_kernpack, "triton": with_triton}[MODE]()[0]()
    torch.cuda.synchronize()
    return {MODE: (time.perf_counter() - start) * 1e3}


print(json.dumps(warm() if MODE == "warm" else first()))
