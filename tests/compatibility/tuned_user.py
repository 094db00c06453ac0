"""A user of stored tuning results, of a stored recording, and of kernpack.Tuner."""

from pathlib import Path

import kernpack

HERE = Path(__file__).parent
PACKAGE = HERE / "tuned.kernpack"


def use(run, folder):
    """`run` gives the output of the kernpack program, which has some 9.0 device."""
    explain = ["explain", PACKAGE, "shift", "--device", "9.0", "--model", "X", "--size", "rows=1"]
    assert "block=32 items=2" in run(*explain, "width=128")
    assert "block=128 items=4" in run(*explain, "width=8192", KERNPACK_TUNING="")
    assert "block=128 items=2" in run(
        *explain, "width=8192", KERNPACK_TUNING=HERE / "tuned_site.tuning"
    )
    assert " ready in " in run("cache", "warm", PACKAGE, "--recording", HERE / "tuned_run")

    output = folder / "all.tuning"
    merged = [
        word for name in ("tuned", "tuned_site") for word in ("--merge", HERE / f"{name}.tuning")
    ]
    assert "for 5 sizes" in run("tune", PACKAGE, *merged, "-o", output)
    options = (
        "--budget 9 --tolerance 0.01 --time-limit 5 --l2 cold --dtype x=float32 --scratch x -j 2"
    )
    words = ["--recording", HERE / "tuned_run", "--chart", folder / "gains.svg", *options.split()]
    assert "rows=2 width=130" in run("tune", PACKAGE, *words, "-o", output)

    sizes = {"rows": 3, "width": 64}
    options = {
        "l2": "warm",
        "tolerance": 0,
        "time_limit": 5,
        "dtypes": {},
        "scratch": [],
        "jobs": 1,
    }
    with kernpack.Tuner(PACKAGE, "shift", {"items": 4}, output=output, **options) as tuner:
        assert tuner.space == {"block": [128, 32, 256]}
        result = tuner.measure(tuner.candidates(sizes)[1], sizes)
    assert isinstance(result, kernpack.Measurement)
    assert (result.seconds > result.noise, result.fault, result.detail) == (True, None, "")
    assert "rows=3" in tuner.report
