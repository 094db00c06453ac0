import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest

import kernpack

torch = pytest.importorskip("torch")
if not torch.cuda.is_available():
    pytest.skip("there is no GPU", allow_module_level=True)
F = torch.nn.functional

DTYPES = [torch.float32, torch.float16, torch.bfloat16]
SHAPES = [(1, 1), (3, 7), (5, 1024), (129, 4097), (2, 16384), (0, 8), (4, 0)]
# Each takes a matrix and a vector as wide.
KERNELS = {
    "rms_norm": (
        lambda ops, x, v: ops.rms_norm(x, v, epsilon=1e-5),
        lambda x, v: F.rms_norm(x, v.shape, v, 1e-5) if x.numel() else x,
    ),
    "softmax": (lambda ops, x, v: ops.softmax(x), lambda x, v: x.softmax(1)),
    "gelu": (lambda ops, x, v: ops.activate(x, v), lambda x, v: F.gelu(x + v)),
    "relu": (lambda ops, x, v: ops.activate(x, activation="relu"), lambda x, v: x.relu()),
    "silu": (lambda ops, x, v: ops.activate(x, v, activation="silu"), lambda x, v: F.silu(x + v)),
    "matvec": (lambda ops, x, v: ops.matvec(x, v), lambda x, v: x @ v),
}
each_kernel = pytest.mark.parametrize(("ours", "theirs"), KERNELS.values(), ids=KERNELS)
each_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=str)


def inputs(rows, width, dtype=torch.float32, offset=0):
    x = torch.randn(rows * width + offset, device="cuda").to(dtype)[offset:].view(rows, width)
    return x, torch.randn(width + offset, device="cuda").to(dtype)[offset:]


def assert_matches(result, theirs, x, v):
    """PyTorch works in doubles, so the only errors are ours. A long sum's grows with its root."""
    expected = theirs(x.double(), v.double()).to(x.dtype)
    slack = 1e-6 * x.shape[1] ** 0.5 if expected.dim() == 1 else 1e-6
    rounding = {torch.float32: 1e-5, torch.float16: 1e-3, torch.bfloat16: 8e-3}[x.dtype]
    torch.testing.assert_close(result, expected, atol=slack, rtol=rounding)


@each_kernel
@each_dtype
@pytest.mark.parametrize("offset", [0, 1])
def test_each_kernel_matches_pytorch(ops, ours, theirs, dtype, offset):
    for shape in SHAPES:
        x, v = inputs(*shape, dtype, offset)
        assert_matches(ours(ops, x, v), theirs, x, v)


@each_dtype
@pytest.mark.parametrize("name", ["softmax", "matvec"])
def test_rows_may_be_apart(ops, name, dtype):
    ours, theirs = KERNELS[name]
    for columns in (slice(0, 64), slice(3, 67)):
        x, v = inputs(9, 128, dtype)
        x, v = x[::2, columns], v[columns]
        assert_matches(ours(ops, x, v), theirs, x, v)


@each_kernel
def test_work_goes_to_the_current_stream(ops, ours, theirs):
    x, v = inputs(8, 256)
    late = torch.zeros_like(x)
    ours(ops, late, v)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(50_000_000)
        result = ours(ops, late.copy_(x), v)
    torch.cuda.synchronize()
    assert_matches(result, theirs, x, v)


@each_kernel
@each_dtype
def test_the_first_use_may_be_inside_a_graph(ops, ours, theirs, dtype, monkeypatch):
    monkeypatch.setenv("KERNPACK_CACHE_SIZE", "0")
    fresh = kernpack.open(ops.path)
    x, v = inputs(8, 264, dtype)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = ours(fresh, x, v)
    x.normal_()
    graph.replay()
    assert_matches(result, theirs, x, v)


@each_kernel
@each_dtype
def test_each_kernel_compiles_whole_for_any_shape(ops, ours, theirs, dtype):
    torch.compiler.reset()
    compiled = torch.compile(lambda x, v: ours(ops, -x, v) * 2, fullgraph=True, dynamic=True)
    for number, shape in enumerate([(4, 64), (9, 33), (17, 1000), (0, 8)]):
        x, v = inputs(*shape, dtype)
        with torch.compiler.set_stance("fail_on_recompile" if number in (1, 2) else "default"):
            assert_matches(compiled(x, v) / 2, theirs, -x, v)


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_the_compiler_knows_what_a_call_writes(ops, mode):
    def step(x, v, out):
        before = out + 1
        ops.rms_norm(x, v, out=out[1:], epsilon=1e-5)
        return before, out * 2

    compiled = torch.compile(step, fullgraph=True, mode=mode)
    for _ in range(3):
        (x, v), out = inputs(4, 64), torch.zeros(5, 64, device="cuda")
        before, after = compiled(x, v, out)
        assert before.eq(1).all() and after.eq(out * 2).all() and not out[0].any()
        assert_matches(out[1:], KERNELS["rms_norm"][1], x, v)


def test_a_strict_export_holds_the_call_and_another_is_refused(ops):
    class Softmax(torch.nn.Module):
        def forward(self, x):
            return ops.softmax(x)

    x = inputs(4, 64)[0]
    exported = torch.export.export(Softmax(), (torch.zeros_like(x),), strict=True)
    torch.testing.assert_close(exported.module()(x), x.softmax(1))
    with pytest.raises(kernpack.ArgumentError, match="'x'"):
        torch.export.export(Softmax(), (x,), strict=False)


@pytest.mark.parametrize("compiled", [False, True])
def test_structs_and_several_results(calls, compiled):
    def step(table, points):
        job = {"from": table[:, :6], "corner": [[0, 0, 0], [0, 0, 5]], "gain": 2.0}
        return calls.gather(job), *calls.split(points)

    step = torch.compile(step, fullgraph=True, dynamic=True) if compiled else step
    for rows in (3, 8):
        table, points = inputs(rows, 10)[0], inputs(rows, 4)[0]
        gathered, sums, counts = step(table, points)
        torch.testing.assert_close((gathered, sums), (table[:, 5] * 2, points.sum(1)))
        assert counts.tolist() == [rows] * ((rows + 1) // 2)


def test_an_8_bit_float_picks_its_row(calls):
    x = torch.arange(8, device="cuda").to(torch.float8_e4m3fn)
    assert calls.scale(x, factor=2).float().tolist() == list(range(0, 16, 2))


def test_a_callers_source_is_the_activation(ops):
    code = kernpack.Code.source("__device__ float square(float x) { return x * x; }", "square")
    x, v = inputs(3, 40)
    square = ops.call("activate", slots={"activation": code})
    for function in (square, torch.compile(square, fullgraph=True)):
        torch.testing.assert_close(function(x, v), (x + v) ** 2)


def test_globals_launches_by_name_and_device_errors(calls):
    tiled = calls.kernel("tiled")
    tiled.write_global("calls::stamp", 100, "i")
    out = torch.zeros(14, dtype=torch.int32, device="cuda")
    tiled.launch(out, 2, grid=1, block=32)
    assert out[:3].tolist() == [100 + tiled.constant("tile")] * 2 + [0]
    # Only the code for 8.0 takes an odd count.
    assert calls.tiled(out[:13]).eq(16).all()
    with pytest.raises(kernpack.DeviceError, match="13 is unlucky"):
        calls.check()


def test_wrong_tensors_are_refused(ops):
    x, v = inputs(4, 4)
    for wrong, message in (
        (x.cpu(), "CUDA device"),
        (x.t(), "contiguous"),
        (x.double(), "float64"),
    ):
        with pytest.raises(ValueError, match=f"'x' .*{message}"):
            ops.rms_norm(wrong, v)
    assert ops.rms_norm(x, torch.nn.Parameter(v)).shape == x.shape


def largest_softmax(ops):
    return ops.softmax(torch.zeros(2, 4, device="cuda")).max().item()


def test_threads_and_processes(ops):
    x = inputs(64, 100)[0]
    fresh, out = kernpack.open(ops.path), torch.empty_like(x)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda i: fresh.softmax(x[i : i + 1], out[i : i + 1]), range(64)))
    torch.testing.assert_close(out, x.softmax(1))
    with multiprocessing.get_context("spawn").Pool(2) as processes:
        assert processes.map(largest_softmax, [ops] * 2) == [0.25] * 2
