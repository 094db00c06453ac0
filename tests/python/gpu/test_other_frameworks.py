import os
import subprocess
import sys

import pytest

cupy = pytest.importorskip("cupy")
if not cupy.cuda.is_available():
    pytest.skip("there is no GPU", allow_module_level=True)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_cupy_arrays_on_their_stream_and_in_a_graph(ops, dtype):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.arange(35, dtype=dtype).reshape(5, 7)
        v = cupy.ones(7, dtype=dtype)
        out = ops.matvec(x, v)
        assert isinstance(out, cupy.ndarray) and (out == x.sum(1)).all()
        stream.begin_capture()
        ops.matvec(x[:, 1:], v[1:], out=out)
        graph = stream.end_capture()
        x += 1
        graph.launch()
        assert (out == x[:, 1:].sum(1)).all()


def test_cupy_alone_imports_no_other_framework(ops):
    script = """
import sys, cupy, kernpack
print(kernpack.open(sys.argv[1]).softmax(cupy.zeros((1, 2), "f")), "torch" in sys.modules)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script, ops.path]) == b"[[0.5 0.5]] False\n"
    )


def test_a_call_waits_for_the_other_frameworks_stream(ops):
    torch = pytest.importorskip("torch")
    x, v = cupy.ones((3, 8), "f"), torch.zeros(8, device="cuda")
    ops.matvec(x, v)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        torch.cuda._sleep(50_000_000)
        assert ops.matvec(x, v.fill_(2)).tolist() == [16] * 3


def test_jax_arrays_are_read_and_never_written(ops):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jnp = pytest.importorskip("jax.numpy")
    x, v = jnp.ones((3, 8)), jnp.arange(8.0)
    assert ops.matvec(x, v, out=cupy.empty(3, "f")).tolist() == [28] * 3
    with pytest.raises(ValueError, match="'out' is read-only"):
        ops.matvec(x, v, out=jnp.zeros(3))
    with pytest.raises(ValueError, match="'out' must be given"):
        ops.matvec(x, v)


def test_numpy_arrays_are_refused(ops):
    numpy = pytest.importorskip("numpy")
    with pytest.raises(ValueError, match="'x' .*must be on a CUDA device"):
        ops.softmax(numpy.zeros((1, 2), "f"))
