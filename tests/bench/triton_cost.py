"""Runs the Triton example beside Triton's own launches. Takes the package, and what to time."""

import json
import statistics
import sys
import time
from pathlib import Path

import torch
import triton
from triton.tools.tensor_descriptor import TensorDescriptor

import kernpack

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).parents[2] / "manifests" / "triton"))
from attention import attention
from matmul import matmul

PACKAGE, MODE = sys.argv[1:]
# m, n and k, and by how many elements each array is off its alignment.
PRODUCTS = {
    "4096 cubed": (4096, 4096, 4096, (0, 0, 0)),
    "odd m": (4001, 4096, 4096, (0, 0, 0)),
    "odd n": (2048, 2049, 2048, (0, 0, 0)),
    "odd k": (2048, 2048, 2049, (0, 0, 0)),
    "odd sizes": (2047, 2049, 2045, (0, 0, 0)),
    "unaligned arrays": (2048, 2048, 2048, (1, 1, 1)),
    "one unaligned array": (2048, 2048, 2048, (1, 0, 0)),
}
ATTENTIONS = {"4096 tokens": (4096, False), "4001 tokens, causal": (4001, True)}


def noise(*shape, offset=0):
    count = torch.Size(shape).numel()
    return torch.randn(count + offset, device="cuda", dtype=torch.float16)[offset:].view(shape)


def product(m, n, k, offsets):
    """Our launch, Triton's of the same configuration, and the array that both write."""
    shapes = (m, k), (k, n), (m, n)
    a, b, c = (noise(*shape, offset=each) for shape, each in zip(shapes, offsets, strict=True))
    grid = (triton.cdiv(m, 128) * triton.cdiv(n, 128),)
    return (
        lambda tiles: tiles.matmul(a, b, c, tile="large"),
        lambda: matmul.fn[grid](a, b, c, m, n, k, 128, 128, 64, num_warps=8, num_stages=3),
        c,
    )


def attend(length, causal):
    arrays = [noise(32, length, 64) for _ in range(4)]
    described = [
        TensorDescriptor.from_tensor(array, [1, rows, 64])
        for array, rows in zip(arrays, (128, 64, 64, 128), strict=True)
    ]
    launch = attention[(triton.cdiv(length, 128), 32)]
    return (
        lambda tiles: tiles.attention(*arrays, causal=causal),
        lambda: launch(*described, length, 0.125, 64, 128, 64, causal, num_warps=8, num_stages=3),
        arrays[3],
    )


def medians(timers, rounds):
    """They take turns, and each goes first as often as the other."""
    times = [[] for _ in timers]
    for number in range(rounds):
        for i in list(range(len(timers)))[:: 1 if number % 2 else -1]:
            times[i].append(timers[i]())
    return [statistics.median(each) for each in times]


def on_device(call):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(4):
            call()

    def microseconds():
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / 4 * 1e3

    return microseconds


def on_host(call):
    def microseconds():
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(100):
            call()
        return (time.perf_counter() - start) / 100 * 1e6

    return microseconds


def beside(tiles, ours, theirs, out):
    theirs()
    expected = out.clone()
    out.zero_()
    ours(tiles)
    differing = (out.view(torch.int16) != expected.view(torch.int16)).sum().item()
    return [*medians([on_device(lambda: ours(tiles)), on_device(theirs)], 60), differing]


def kernels():
    tiles = kernpack.open(PACKAGE)
    cases = {f"Matrix product, {name}": product(*each) for name, each in PRODUCTS.items()}
    cases |= {f"Attention, {name}": attend(*each) for name, each in ATTENTIONS.items()}
    return {name: beside(tiles, *case) for name, case in cases.items()}


def calls():
    ours = kernpack.open(PACKAGE).matmul
    a, b, c = (noise(64, 64) for _ in range(3))

    def grid(meta):
        return (triton.cdiv(64, meta["BLOCK_M"]) * triton.cdiv(64, meta["BLOCK_N"]),)

    both = [lambda: ours(a, b, c), lambda: matmul[grid](a, b, c, 64, 64, 64)]
    return medians([on_host(call) for call in both], 301)


def first(of_triton):
    ours, theirs, _ = product(256, 256, 256, (0, 0, 0))
    torch.cuda.synchronize()
    start = time.perf_counter()
    theirs() if of_triton else ours(kernpack.open(PACKAGE))
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e3


MODES = {"kernels": kernels, "calls": calls}
print(json.dumps(MODES[MODE]() if MODE in MODES else first(MODE == "triton")))
