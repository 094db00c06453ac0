"""Packaged Triton kernels give the very bits that Triton's own launch does."""

import importlib
import subprocess
import sys

import pytest

import kernpack
from kernpack._build import PROGRAM

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
if not torch.cuda.is_available() or torch.cuda.get_device_capability() != (9, 0):
    pytest.skip("there is no 9.0 GPU", allow_module_level=True)


@pytest.fixture(scope="module")
def path(root, tmp_path_factory):
    made = tmp_path_factory.mktemp("triton") / "features.kernpack"
    manifest = root / "tests/python/triton/features.yaml"
    subprocess.run([PROGRAM, "build", manifest, "--python", sys.executable, "-o", made], check=True)
    return made


@pytest.fixture(scope="module")
def features(path):
    return kernpack.open(path)


@pytest.fixture
def own(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "tests/python/triton")
    return importlib.import_module("features")


def noise(*shape, dtype=torch.float32, offset=0):
    count = torch.Size(shape).numel()
    return torch.randn(count + offset, device="cuda", dtype=dtype)[offset:].view(shape)


@pytest.mark.parametrize("n", [1, 1001, 1024, 1040])
@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("biased", [False, True])
def test_heuristics_and_optional_arrays(features, own, n, offset, biased):
    x, bias, expected = (noise(n, dtype=torch.float16, offset=offset) for _ in range(3))
    bias = bias if biased else None
    own.add.fn[(triton.cdiv(n, 512),)](x, bias, expected, n, SIZE=512, THEN="relu", num_warps=2)
    assert torch.equal(features.add(x, bias), expected)


@pytest.mark.parametrize(
    ("rows", "width", "step", "offset"),
    [(32, 96, 1, 0), (7, 4096, 1, 0), (7, 2001, 1, 0), (7, 2001, 1, 1), (7, 333, 3, 1)],
)
def test_sums_are_added_in_tritons_order(features, own, rows, width, step, offset):
    x, expected = noise(rows, width * step, offset=offset)[:, ::step], noise(rows)
    own.row_sums[(rows,)](x, expected, rows, width, *x.stride())
    assert torch.equal(features.row_sums(x), expected)


@pytest.mark.parametrize("shape", [(1, 4), (40, 100), (1000, 2048)])
def test_descriptors_from_the_host_and_from_the_device(features, shape):
    x = noise(*shape)
    assert torch.equal(features.double_described(x), 2 * x)
    assert torch.equal(features.double_describing(x), 2 * x)
    part = x[:, : max(shape[1] // 8 * 4, 4)]
    assert torch.equal(features.double_described(part), 2 * part)


@pytest.mark.parametrize("name", ["double_described", "double_describing"])
def test_descriptors_and_scratch_memory_serve_graphs_and_streams(path, name):
    # The first call, which loads the code, is made under capture.
    call = getattr(kernpack.open(path), name)
    inputs, graphs, results = [noise(500, 512), noise(300, 64)], [], []
    for x in inputs:
        graphs.append(torch.cuda.CUDAGraph())
        with torch.cuda.graph(graphs[-1]):
            results.append(call(call(x)))
    streams = [torch.cuda.Stream() for _ in graphs]
    for _ in range(20):
        inputs[0].normal_(), inputs[1].normal_()
        torch.cuda.synchronize()
        eager = []
        for graph, stream, x in zip(graphs, streams, inputs, strict=True):
            with torch.cuda.stream(stream):
                graph.replay()
                eager.append(call(x))
        torch.cuda.synchronize()
        for x, twice, result in zip(inputs, eager, results, strict=True):
            assert torch.equal(result, 4 * x) and torch.equal(twice, 2 * x)


@pytest.mark.parametrize("launch", ["cluster", "eager"])
def test_clusters_and_launch_attributes(features, launch):
    x = noise(5000)
    torch.cuda.synchronize()
    assert torch.equal(features.launched(x, factor=3, launch=launch), 3 * x)


def test_plain_launches_of_gluon_and_of_each_kind_of_number(features):
    x, out, total = noise(16, 32), noise(16, 32), noise(1, dtype=torch.float64)
    features.kernel("fetch").launch(x, out, grid=1)
    features.kernel("numbers").launch(total, True, -3, 1 << 40, (1 << 64) - 1, 0.25, 1.5, grid=1)
    assert torch.equal(out, x)
    assert total.item() == (1 << 40) - 3 + 15 + 1.75


def test_the_tuner_chooses_between_triton_and_cpp(path, tmp_path):
    results = tmp_path / "t.tuning"
    subprocess.run(
        [PROGRAM, "tune", path, "scale", "--size", "n=4000000", "-o", results], check=True
    )
    text = results.read_text()
    assert "way=triton" in text and "way=cpp" in text and "|fault|" not in text
