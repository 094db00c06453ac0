import dataclasses
import struct

import pytest
from fake_arrays import Array, ExchangeArray, OldArray

import kernpack


@pytest.mark.parametrize("kind", [Array, OldArray, ExchangeArray])
def test_sizes_defaults_and_the_result_come_from_the_call(calls, driver, kind):
    x = kind(1024)
    out = calls.scale(x)
    assert (type(out), out.shape, out.dtype) == (kind, (1024,), "float32")
    assert driver.last.values == [x.address, 0, out.address, 1024, 1.5]
    assert (driver.last.grid, driver.last.block, driver.last.shared_memory) == ((4, 1, 1), 64, 1024)


def test_what_is_given_replaces_those(calls, driver):
    x, bias, out = Array(8), Array(8), Array(8)
    assert calls.scale(x, bias, out, 3, count=8, block=32, op="twice") is out
    assert driver.last.values == [x.address, bias.address, out.address, 8, 3.0]
    assert driver.last.block == 32


@pytest.mark.parametrize(
    ("dtype", "row", "length"),
    [("float32", "f32", "4"), ("bfloat16", "bf16", "8"), ("float8_e4m3fn", "e4m3", "1")],
)
def test_the_dtype_picks_the_row(calls, driver, dtype, row, length):
    choice = calls.scale.choice(Array(64, dtype=dtype))
    assert choice.values == {"type": row, "veclen": length, "block": "64", "op": "same"}
    assert not driver.launches
    assert calls.scale(Array(64, dtype=dtype)).dtype == dtype


@pytest.mark.parametrize("x", [Array(7), Array(8, offset=4)])
def test_an_odd_or_unaligned_array_gets_the_next_variant(calls, x):
    choice = calls.scale.choice(x)
    assert choice.values["veclen"] == "1"
    assert "is false" in choice.reason


def test_an_empty_array_links_and_launches_nothing(calls, driver):
    driver.on_load = lambda: driver.launches.append("load")
    assert calls.scale(Array(0)).shape == (0,)
    assert not driver.launches


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": Array(4, dtype="float64")}, "'x' has the dtype float64, but must have float32 or"),
        (
            {"bias": Array(4, dtype="bfloat16")},
            "'bias' has the dtype bfloat16, but must have float32$",
        ),
        ({"type": "bf16"}, "'x' has the dtype float32, but must have bfloat16"),
        ({"x": Array(2, 2)}, r"'x' has the shape \(2, 2\), but must have \[count\]"),
        (
            {"out": Array(5)},
            r"'out' has the shape \(5,\), but must have \[count\], which is \(4,\)",
        ),
        ({"count": 3}, r"'x' has the shape \(4,\)"),
        ({"x": Array(4, strides=[2])}, "'x' must be contiguous"),
        ({"out": Array(4, device=1)}, "'out' is on device 1, but 'x' is on device 0"),
        ({"bias": Array(4, kind=1)}, "'bias' must be on a CUDA device"),
        ({"out": Array(4, offset=2)}, "'out' must be aligned to 4 bytes"),
        ({"out": Array(4, flags=1)}, "'out' is read-only"),
        ({"out": ExchangeArray(4, flags=1)}, "'out' is read-only"),
        ({"x": Array(4, flags=2)}, "'x' can be handed over only as a copy"),
        ({"x": Array(1 << 31)}, "'count' would be 2147483648, which does not fit its type, int32"),
        (
            {"x": Array(200_000)},
            r"`count <= \$block \* 1000` \(count = 200000, \$block = 128\) is false",
        ),
        ({"x": None, "out": Array(4)}, "'x' needs a value"),
        ({"bias": 4096}, "'bias' must be an array"),
        ({"factor": "2"}, "'factor' must be a real number, not str"),
        ({"factor": Array(1)}, "'factor' is no pointer"),
        ({"block": 48}, "unknown value '48' for axis 'block'"),
        ({"stream": "default"}, "'stream' must be a CUDA stream"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_launched(calls, driver, arguments, message):
    with pytest.raises(kernpack.ArgumentError, match=message) as raised:
        calls.scale(**{"x": Array(4), **arguments})
    assert isinstance(raised.value, ValueError) and isinstance(raised.value, TypeError)
    assert not driver.launches


def test_a_read_only_array_may_be_read(calls, driver):
    calls.scale(Array(4, flags=1))
    assert len(driver.launches) == 1


def test_work_goes_to_the_arrays_device_and_stream(calls, driver):
    x = ExchangeArray(4, device=1)
    assert calls.tiled(ExchangeArray(4, dtype="int32", device=1)).device == 1
    calls.scale(x)
    assert (driver.last.device, driver.last.stream, x.releases) == (1, 0x5001, 1)
    calls.kernel("tiled").launch(None, 0, grid=1, block=1)
    assert driver.last.device == 0


def test_other_frameworks_are_asked_to_be_ready_for_that_stream(calls, driver):
    x, alone = Array(4), Array(4)
    calls.scale(x, out=ExchangeArray(4))
    calls.scale(alone)
    calls.scale(alone, stream=0x7000)
    assert (x.streams, alone.streams) == ([0x5000], [1, 0x7000])
    assert [each.stream for each in driver.launches] == [0x5000, 0, 0x7000]


def test_several_results_are_a_tuple_and_a_vector_type_takes_a_dimension(calls, driver):
    sums, counts = calls.split(Array(5, 4))
    assert (sums.shape, counts.shape, counts.dtype) == ((5,), (3,), "int64")
    assert driver.last.grid == (5, 1, 1)
    with pytest.raises(kernpack.ArgumentError, match=r"'points' has the shape \(5, 3\)"):
        calls.split(Array(5, 3))
    with pytest.raises(kernpack.ArgumentError, match="'points' must be aligned to 16 bytes"):
        calls.split(Array(5, 4, offset=4))


def test_a_struct_is_filled_from_its_recorded_layout(calls, driver):
    source = Array(3, 8, strides=[10, 1])
    to = calls.gather({"from": source, "corner": [[1, 2, 3], [4, 5, 6]], "mode": -1})
    assert driver.last.values == [source.address, 7, *range(1, 7), to.address, 3, 8, 10, -1, 0.5, 0]


def test_a_launch_takes_a_struct_as_a_dataclass_or_as_bytes(calls, driver):
    names = ["tag", "corner", "to", "size", "pitch", "mode", "gain", "real"]
    job = dataclasses.make_dataclass("Job", names)(1, [[0] * 3] * 2, None, (4, 5), 6, 0, 2, 1.0)
    with pytest.raises(kernpack.ArgumentError, match="'job.from' needs a value"):
        calls.kernel("gather").launch(job, grid=1, block=1)
    calls.kernel("gather").launch({"from": 256, **vars(job)}, grid=1, block=1)
    values = [256, 1, *[0] * 6, 0, 4, 5, 6, 0, 2.0, 0x3F800000]
    calls.kernel("gather").launch(struct.pack("Pb7x6hPiiqiexxi4x", *values), grid=1, block=1)
    assert [each.values for each in driver.launches] == [values, values]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"corner": [[0] * 3]}, r"'job.corner\[1\]\[0\]' needs a value"),
        ({"pich": 1}, "unknown member 'pich' of 'job'; did you mean 'pitch'"),
        ({"tag": 128}, "'job.tag' would be 128"),
        ({"from": Array(3, 8, strides=[1, 3])}, r"'job.from' has the strides \(1, 3\)"),
    ],
)
def test_a_wrong_member_is_named(calls, members, message):
    with pytest.raises(kernpack.ArgumentError, match=message):
        calls.gather({"from": Array(3, 8), "corner": [[0] * 3] * 2, **members})


def test_a_callers_source_fills_a_slot(calls, driver):
    code = kernpack.Code.source("__device__ float f(float x) { return x + N; }", "f", flags="-DN=1")
    calls.call("scale", slots={"shape": code})(Array(4))
    assert len(driver.launches) == 1
    wrong = calls.call("scale", slots={"shape": kernpack.Code.source("nonsense")})
    with pytest.raises(kernpack.Error, match="nonsense") as raised:
        wrong(Array(4))
    assert raised.value.code == "compile_failed"
