import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kernpack._build import PROGRAM


class Shell:
    """Runs the program in a folder of its own. The results go to `results`."""

    def __init__(self, folder, package):
        self.folder, self.package, self.results = folder, package, folder / "t.tuning"

    def start(self, *words, **environment):
        return subprocess.Popen(
            [str(word) for word in words],
            cwd=self.folder,
            env={**os.environ, **{name: str(value) for name, value in environment.items()}},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *words, status=0, **environment):
        process = self.start(*words, **environment)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    def kernpack(self, *words, **options):
        return self.run(PROGRAM, *words, **options)

    def tuning(self, line):
        return [PROGRAM, "tune", self.package, *line.split(), "-o", self.results]

    def tune(self, line, **options):
        return self.run(*self.tuning(line), **options)

    def explain(self, line, **options):
        options.setdefault("KERNPACK_TUNING", self.results)
        words = ["explain", self.package, *line.split()]
        return " ".join(self.kernpack(*words, **options).split())

    def serve(self, *calls, **options):
        """Makes each call in a program of its own kind, and gives what that prints."""
        return self.run(
            sys.executable, Path(__file__).with_name("service.py"), self.package, *calls, **options
        )

    def lines(self, kind):
        all_fields = [line.split("|") for line in self.results.read_text().splitlines()]
        return [fields for fields in all_fields if fields[2:3] == [kind]]

    def faults(self):
        values = {fields[3]: fields[4] for fields in self.lines("variant")}
        return {values[fields[4]]: fields[5] for fields in self.lines("fault")}


@pytest.fixture
def simulated(tmp_path, monkeypatch, build_folder, fixture_folder):
    if not (build_folder / "tests/python/libcuda.so.1").exists():
        pytest.skip("the fake driver is not built")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(build_folder / "tests/python"), prepend=":")
    monkeypatch.setenv("FAKE_DEVICE_NAME", "Model A")
    return Shell(tmp_path, fixture_folder / "tuning.kernpack")


@pytest.fixture
def gpu(tmp_path, fixture_folder):
    if not shutil.which("nvidia-smi") or subprocess.call(["nvidia-smi", "-L"]) != 0:
        pytest.skip("no GPU")
    return Shell(tmp_path, fixture_folder / "tuning.kernpack")


@pytest.fixture(params=["simulated", "gpu"])
def either(request):
    return request.getfixturevalue(request.param)
