"""Only right candidates win. These run on the simulated device, and on a GPU."""

import pytest

FAULTS = {
    "flaw=wrong": "wrong",
    "flaw=lazy": "wrong",
    "flaw=peeks": "wrong",
    "flaw=before": "out of bounds",
    "flaw=after": "out of bounds",
    "flaw=input": "out of bounds",
    "flaw=crashes": "crash",
    "flaw=slow": "timeout",
}
FLAWED = "flawed --size count=70001 --time-limit 1"


@pytest.mark.parametrize("dtype", ["f32", "f64", "f16", "bf16"])
def test_each_planted_flaw_is_caught_and_a_right_rival_wins(either, dtype):
    output = either.tune(f"{FLAWED} type={dtype}")
    assert either.faults() == FAULTS
    assert "flaw=wrong: wrong at count=70001: out[70000] is" in output
    assert "it writes into 'x', which is const" in output
    explained = either.explain(f"flawed type={dtype} --size count=70001")
    assert "chosen flaw=fine" in explained or "chosen flaw=rounds" in explained


def test_a_fault_is_tried_again_only_under_other_conditions(simulated):
    simulated.tune(f"{FLAWED} type=f32 --tolerance 0")
    assert simulated.faults() == {**FAULTS, "flaw=rounds": "wrong"}
    assert "warning" not in simulated.tune(f"{FLAWED} type=f32 --tolerance 0")
    simulated.tune(f"{FLAWED} type=f32 --tolerance 0.5")
    assert simulated.faults() == {key: FAULTS[key] for key in FAULTS if key != "flaw=wrong"}


def test_a_kernel_never_gets_its_own_results_as_inputs(either):
    output = either.tune("in_place --size count=5000 --size notes=0 --dtype values=float32")
    assert either.faults() == {}
    assert "count=5000 notes=0" in output
    assert len(either.lines("finals")[0][5].split()) == 6


def test_scratch_arrays_may_differ(either):
    line = "in_place --size count=5000 --dtype values=float32"
    assert "notes[0] is 32 where the default gives 128" in either.tune(line)
    assert len(either.faults()) == 5
    assert "scratch=notes" in either.tune(f"{line} --scratch notes")
    assert either.faults() == {}


def test_recorded_indices_serve_where_made_up_ones_fail(either):
    either.serve("sum_segments:100,1000", KERNPACK_RECORD="plain")
    output = either.tune("--recording plain", status=1)
    assert "the default (block=128) fails. crash" in output
    assert "KERNPACK_RECORD_DATA" in output

    # The floats do not fit.
    either.serve("sum_segments:100,1000", KERNPACK_RECORD="run", KERNPACK_RECORD_DATA=700)
    assert [path.name.split(".")[1] for path in (either.folder / "run").glob("*.data")] == [
        "offsets"
    ]
    assert "recorded=offsets" in either.tune("--recording run")
    assert either.faults() == {}
    assert either.lines("finals")[0][3] == "segments=100 count=1000"


def test_misaligned_and_padded_arrays_are_measured_as_such(either):
    either.tune("shift --size rows=3 --size width=64 --size pitch=80 --size x=4")
    assert either.faults() == {}
    assert either.lines("finals")[0][3] == "rows=3 width=64 pitch=80 x=4"
    assert {fields[4].split()[1] for fields in either.lines("variant")} == {"items=1"}


def test_a_size_that_does_not_fit_the_device_leaves_the_others_tuned(either):
    output = either.tune("shift items=4 --size rows=1,2000000000 --size width=4096", status=1)
    assert "cannot tune tuning.shift items=4 at rows=2000000000" in output
    assert "cannot allocate" in output
    assert [fields[3] for fields in either.lines("finals")] == ["rows=1 width=4096 pitch=4096"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("counting", 1, "keeps state in device variables"),
        ("shift --size rows=1", 1, "it needs --size width=N"),
        ("shift --size rows=1 --size widht=4", 1, "did you mean 'width'?"),
        ("shift --size rows=0 --size width=4", 1, "it launches nothing"),
        ("shift --size rows=-1 --size width=4", 1, "a size cannot be -1"),
        ("shift --size rows=1 --size width=4 --size x=0", 1, "'x' is null"),
        ("shift --size rows=1 --size width=4 --size pitch=-4", 1, "negative stride"),
        ("shift --size rows=5000000000 --size width=4", 1, "does not fit"),
        ("shift --size rows=1,x", 2, "takes whole numbers"),
        ("shift --size rows=1 --size rows=2", 2, "given twice"),
        ("in_place --size count=4", 1, "as in --dtype values=float16"),
        ("in_place --dtype values=half", 2, "unknown type 'half'"),
        ("in_place --scratch note", 2, "did you mean 'notes'?"),
        ("", 1, "there is nothing to tune"),
        ("--recording nowhere", 1, "'nowhere' is not a directory"),
        ("--recording .", 1, "has no record of package 'tuning'"),
        ("shift --chart t.tuning", 2, "name the same file"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_file(simulated, line, status, message):
    assert message in simulated.tune(line, status=status)
    assert not simulated.results.exists()
