"""The search and its results, on the simulated device, whose times are known."""

import os
import signal
import time
from xml.etree import ElementTree

import pytest

SIZES = "shift --size rows=1,400 width=128,1024"


def launches(shell, line):
    log = shell.folder / "launches"
    log.write_text("")
    shell.tune(line, FAKE_LAUNCH_LOG=log)
    return log.read_text().splitlines()


def test_the_table_takes_the_fastest_and_says_why(simulated):
    output = simulated.tune(f"{SIZES} --chart gains.svg")
    assert "rows=400 width=128 pitch=128 14.00 10.00 1.40x block=32 items=4" in " ".join(
        output.split()
    )
    assert output.startswith("[1/76] tuning.shift rows=1 width=128")
    assert "over the best single variant" in output
    assert "at sizes held out of the fit it loses" in output
    assert "l2=cold tolerance=0.0001" in output
    chart = ElementTree.parse(simulated.folder / "gains.svg").getroot()
    assert "1.40x block=32 items=4" in chart.itertext()

    explained = simulated.explain("shift --size rows=2 width=800")
    assert "chosen block=256 items=2 why the table for 9.0 Model A in" in explained
    assert "chose it, since rows < 20 and rows >= 2 and width >= 724 grid" in explained
    assert "items=1 why" in simulated.explain("shift --size rows=2 width=801")
    far = simulated.explain("shift --size rows=2 width=4000")
    assert "chosen block=128 items=4 why the default;" in far
    assert "was measured far from these sizes" in far
    served = simulated.serve("shift:2,800", KERNPACK_TUNING=simulated.results)
    assert "{'block': '256', 'items': '2'} the table for 9.0 Model A" in served


def test_a_rival_within_the_noise_leaves_the_default(simulated):
    simulated.tune("in_place --size count=9 --size notes=0 --dtype values=float32")
    explained = simulated.explain("in_place --size count=9")
    assert "chosen block=128" in explained
    assert "has none faster" in explained


def test_a_budget_is_kept_and_a_larger_one_goes_on(simulated):
    line = "shift --size rows=1 --size width=4096"
    assert len(set(launches(simulated, f"{line} --budget 4"))) == 4
    simulated.tune(f"{line} --budget 14")
    assert len(simulated.lines("times")[0][5].split()) == 14
    assert "chosen block=1024 items=2" in simulated.explain("shift --size rows=1 width=4096")


def test_throttled_samples_are_taken_again(simulated):
    line = "shift items=4 --size rows=1 --size width=512"
    simulated.tune(line)
    calm = simulated.results.read_text()
    simulated.results.unlink()
    assert "the device was throttled" in simulated.tune(line, FAKE_THROTTLED=12)
    assert simulated.results.read_text() == calm


def test_an_interrupted_run_resumes(simulated):
    whole = len(launches(simulated, SIZES))
    expected = simulated.results.read_text()
    assert launches(simulated, SIZES) == launches(simulated, "") == []
    assert simulated.results.read_text() == expected

    simulated.results.unlink()
    process = simulated.start(*simulated.tuning(SIZES), FAKE_DELAY=100)
    while not simulated.results.exists() or not simulated.lines("times"):
        assert process.poll() is None
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGINT)
    process.communicate()
    assert process.returncode == -signal.SIGINT
    assert 0 < len(launches(simulated, SIZES)) < whole
    assert simulated.results.read_text() == expected


def test_runs_that_share_a_file_lose_nothing(simulated):
    lines = [f"shift items=4 --size rows=1 --size width={width}" for width in (128, 1024)]
    for process in [simulated.start(*simulated.tuning(line), FAKE_DELAY=30) for line in lines]:
        assert process.communicate()[0].count("mean gain") == 1
    assert len(simulated.lines("finals")) == 2
    assert "variants for 2 sizes" in simulated.lines("table")[0][5]


def test_files_of_several_machines_merge(simulated):
    for name, model, width in (
        ("a", "Model A", 128),
        ("b", "Model B", 1024),
        ("c", "Model A", 4096),
    ):
        simulated.tune(f"shift items=4 --size rows=1 --size width={width}", FAKE_DEVICE_NAME=model)
        text = f"# From {name}.\n{simulated.results.read_text()}"
        (simulated.folder / name).write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        simulated.results.unlink()
    simulated.tune("--merge a --merge b --merge c --merge a", LD_LIBRARY_PATH="")
    assert len(simulated.lines("finals")) == 3
    assert "# From a.\n# From b.\n# From c.\n" in simulated.results.read_text()

    def explain(device):
        return simulated.explain(f"shift items=4 --device {device} --size rows=1 width=3000")

    assert "chosen block=1024 why the table for 9.0 Model A" in explain("9.0")
    assert "no table serves it here" in explain("8.6")
    own = simulated.explain("shift items=4 --size rows=1 width=2000", FAKE_DEVICE_NAME="Model B")
    assert "chosen block=256 why the table for 9.0 Model B" in own


@pytest.mark.parametrize("damage", [lambda line: line[:-9], lambda line: line.replace("=1", "=2")])
def test_a_damaged_file_is_an_error_at_its_line_and_stays(simulated, damage):
    line = "shift items=4 --size rows=1 --size width=128"
    simulated.tune(line)
    lines = simulated.results.read_text().splitlines()
    damaged = "\n".join([*lines[:-1], damage(lines[-1])])
    simulated.results.write_text(damaged)
    message = f"t.tuning:{len(lines)}: this line is damaged"
    assert message in simulated.tune(line, status=1)
    assert message in simulated.explain("shift --size rows=1 width=128", status=1)
    assert simulated.results.read_text() == damaged


def test_another_method_replaces_the_earlier_one(simulated):
    for l2 in ("cold", "warm"):
        simulated.tune(f"shift items=4 --size rows=1 --size width=128 --l2 {l2}")
    assert [fields[4] for fields in simulated.lines("finals")] == ["l2=warm tolerance=0.0001"]
