"""Threads and processes make tuned calls on one tiny cache, while some are killed at random."""

import ctypes
import multiprocessing
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import kernpack

torch = pytest.importorskip("torch")
if not Path("/dev/nvidiactl").exists() or "KERNPACK_TEST_SOAK" not in os.environ:
    pytest.skip("run alone on a GPU, with KERNPACK_TEST_SOAK=1", allow_module_level=True)

THREADS = 8


def resident_megabytes():
    ctypes.CDLL(None).malloc_trim(0)
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20


def call_is_right(ops, own_code):
    """A random call, from a fresh package or with a function that nobody has linked before."""
    dtype = random.choice([torch.float32, torch.float16, torch.bfloat16])
    rows, width = random.choice([1, 7, 300, 4096]), random.choice([128, 1001, 4096])
    x = torch.randn(rows, width, device="cuda").to(dtype)
    weight = torch.randn(width, device="cuda").to(dtype)
    wide = x.float()
    package = kernpack.open(ops.path) if random.random() < 0.02 else ops
    if own_code:
        offset = random.randrange(100_000) / 1024
        code = kernpack.Code.source(f"__device__ float f(float x) {{ return x + {offset}f; }}", "f")
        found, wanted = package.call("activate", slots={"activation": code})(x), wide + offset
    elif random.random() < 0.5:
        found, wanted = package.softmax(x), wide.softmax(1)
    else:
        scale = (wide.square().mean(1, keepdim=True) + 1e-6).rsqrt()
        found, wanted = package.rms_norm(x, weight), wide * scale * weight
    return torch.allclose(found.float(), wanted, rtol=0.02, atol=1e-3)


def wrong_results(ops, calls):
    def in_own_stream(_):
        with torch.cuda.stream(torch.cuda.Stream()):
            return sum(not call_is_right(ops, i % 50 == 0) for i in range(calls))

    with ThreadPoolExecutor(THREADS) as pool:
        return sum(pool.map(in_own_stream, range(THREADS)))


def work(ops):
    wrong = wrong_results(ops, 500)
    warm = resident_megabytes()
    wrong += wrong_results(ops, 500)
    end = resident_megabytes()
    reason = ops.softmax.choice(torch.empty(1, 4096, device="cuda")).reason
    print(f"{THREADS * 1000} calls, {wrong} wrong; resident {warm} MB, then {end} MB; {reason}")
    assert wrong == 0 and end < warm * 1.1
    assert "table" in reason or "H100" not in torch.cuda.get_device_name()


def test_all_results_are_right_and_memory_is_flat(ops, monkeypatch):
    monkeypatch.setenv("KERNPACK_CACHE_SIZE", "40K")
    monkeypatch.syspath_prepend(Path(__file__).parent)

    def start():
        worker = multiprocessing.get_context("spawn").Process(target=work, args=(ops,))
        worker.start()
        return worker

    workers = [start() for _ in range(4)]
    for _ in range(4):
        time.sleep(random.uniform(3, 8))
        victim = workers.pop(random.randrange(len(workers)))
        victim.kill()
        victim.join()
        assert victim.exitcode in (0, -signal.SIGKILL)
        workers.append(start())
    for worker in workers:
        worker.join()
        assert worker.exitcode == 0
