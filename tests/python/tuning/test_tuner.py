"""kernpack.Tuner, through which another program searches."""

import math

import pytest

import kernpack


def test_a_search_from_python_ends_in_a_table(either):
    sizes = {"count": 70001}
    with kernpack.Tuner(either.package, "flawed", {"type": "f32"}, output=either.results) as tuner:
        assert tuner.candidates(sizes)[0] == {"flaw": "none"}
        crashed = tuner.measure({"flaw": "crashes"}, sizes)
        assert (crashed.fault, crashed.seconds) == ("crash", math.inf)
        assert "out[70000]" in tuner.measure({"flaw": "wrong"}, sizes).detail
        fine = tuner.measure({"flaw": "fine"}, sizes)
        assert (fine.fault, 0 < fine.seconds < math.inf) == (None, True)
    assert "over the default" in tuner.report
    assert "chosen flaw=fine" in either.explain("flawed type=f32 --size count=70001")


def test_it_tells_the_space_and_what_cannot_run(simulated):
    with kernpack.Tuner(simulated.package, "shift", output=simulated.results) as tuner:
        assert tuner.space == {"block": [128, 32, 64, 256, 512, 1024], "items": [4, 2, 1]}
        odd = {"rows": 1, "width": 513}
        assert {each["items"] for each in tuner.candidates(odd)} == {1}
        assert tuner.measure({"block": 128, "items": 4}, odd).fault == "unfit"
        assert tuner.measure(
            {"block": 128, "items": 2}, {"rows": 1, "width": 512}
        ).seconds == pytest.approx(1e-5)
        for values, sizes, message in (
            ({"block": 128}, odd, "must be those of block, items"),
            ({"block": 7, "items": 1}, odd, "7 is not in block"),
            ({"block": 128, "items": 1}, {"rows": 1}, "width"),
        ):
            with pytest.raises(kernpack.ArgumentError, match=message):
                tuner.measure(values, sizes)
    with pytest.raises(kernpack.ArgumentError, match="closed"):
        tuner.candidates(odd)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [("counting", "keeps state"), ("flawed", "needs one value"), ("shif", "did you mean 'shift'")],
)
def test_a_call_that_cannot_be_tuned_raises(simulated, kernel, message):
    with pytest.raises(kernpack.ArgumentError, match=message):
        kernpack.Tuner(simulated.package, kernel, output=simulated.results)
