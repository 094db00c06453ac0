"""Makes each step of a build, and each call on the disk cache, go wrong in turn.

Takes a test's name, the library built from inject.cpp, kernpack's build folder, CMake and nvcc.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

NAME, LIBRARY, BUILD, CMAKE, NVCC = sys.argv[1:]
KERNPACK = f"{BUILD}/bin/kernpack"

# Without cuda_runtime.h, nvcc takes a tenth of its time.
MANIFEST = """package: demo
architectures: 90
forms: [lto, cubin]
options: {defines: __CUDA_RUNTIME_H__, nvcc_flags: --pre-include=cuda_runtime_api.h}
kernels:
  fill: {sources: fill.cu, entry: fill<%d>, prelink: all}
"""
SOURCE = "template <int Value> __global__ void fill(int* out) { *out = Value; }\n"
IR_SOURCE = """define ptx_kernel void @fill(ptr %%out) {
  store i32 %d, ptr %%out
  ret void
}
"""
PROJECT = """cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)
add_cuda_jit_kernels(kernels MANIFESTS demo.yaml)
"""


class Project:
    compiler = "cicc"

    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "steps"
        (folder / "tmp").mkdir()
        (folder / "fill.cu").write_text(SOURCE)
        (folder / "CMakeLists.txt").write_text(PROJECT)
        self.environment = {
            **os.environ,
            "CUDACXX": NVCC,
            "TMPDIR": str(folder / "tmp"),
            "KERNPACK_CACHE_DIR": str(folder / "cache"),
        }

    def edit(self, value):
        (self.folder / "demo.yaml").write_text(MANIFEST % value)

    def run(self, command, kind=None, step=0, watched=""):
        """Gives the status and the output, once nothing that the command started is left."""
        self.log.write_text("")
        fault = {
            "LD_PRELOAD": LIBRARY,
            "FAULT_LOG": str(self.log),
            "FAULT_KIND": kind,
            "FAULT_STEP": str(step),
            "FAULT_FOLDER": str(self.folder / watched),
        }
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment | (fault if kind else {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        output = process.communicate(timeout=120)[0]
        assert kind == "kill" or not survivors(process.pid), (step, survivors(process.pid))
        assert kind or process.returncode == 0, output
        return process.returncode, output

    def steps(self):
        return [line.strip() for line in self.log.read_text().splitlines()]

    def litter(self):
        return [*(self.folder / "tmp").iterdir(), *self.folder.rglob("*.part")]


class IrProject(Project):
    compiler = "kernpack-ir"

    def edit(self, value):
        (self.folder / "fill.ll").write_text(IR_SOURCE % value)
        (self.folder / "demo.yaml").write_text(
            "{package: demo, architectures: 90, forms: [lto, cubin], "
            "kernels: {fill: {sources: fill.ll}}}"
        )


def survivors(session):
    names = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            name, rest = path.read_text().rsplit(")", 1)
        except OSError:
            continue
        fields = rest.split()
        if int(fields[3]) == session and fields[0] != "Z":
            names.append(name)
    return names


def fault_each_step(project, command, package, kind):
    """Yields the step, status and output of each build from an old package towards a new one."""
    project.edit(1)
    project.run(command)
    old = package.read_bytes()
    project.edit(2)
    project.run(command, kind)
    new, steps = package.read_bytes(), project.steps()
    assert old != new
    tools = {f"run {tool}" for tool in (project.compiler, "ptxas", "fatbinary")}
    assert {*tools, "rename demo.kernpack"} <= set(steps)
    for number, step in enumerate(steps, 1):
        package.write_bytes(old)
        status, output = project.run(command, kind, number)
        assert len(project.steps()) >= number, step
        assert package.read_bytes() in ([new] if status == 0 else [old, new]), (step, output)
        yield step, status, output
    print(len(steps), "steps")


BUILD_COMMAND = [KERNPACK, "build", "demo.yaml", "-j", "1", "-o", "demo.kernpack"]


def a_full_disk_at_any_step_is_named_and_keeps_the_package(project):
    package = project.folder / "demo.kernpack"
    for step, status, output in fault_each_step(project, BUILD_COMMAND, package, "full"):
        causes = ("No space left on device", "File too large", "the disk may be full")
        assert status == 0 or (status == 1 and any(c in output for c in causes)), (step, output)
        assert not project.litter(), (step, project.litter())


def a_signal_at_any_step_leaves_nothing_behind(project):
    package = project.folder / "demo.kernpack"
    for step, status, output in fault_each_step(project, BUILD_COMMAND, package, "terminate"):
        assert status == -signal.SIGTERM, (step, output)
        assert not project.litter(), (step, project.litter())


def a_build_from_ir_meets_the_same_faults(project):
    if not Path(f"{KERNPACK}-ir").exists():
        print("SKIPPED: kernpack-ir was not built")
        sys.exit(77)
    (project.folder / "ir").mkdir()
    from_ir = IrProject(project.folder / "ir")
    a_full_disk_at_any_step_is_named_and_keeps_the_package(from_ir)
    a_signal_at_any_step_leaves_nothing_behind(from_ir)


def cmake_recovers(project, kind):
    finding = [f"-Dkernpack_DIR={BUILD}", "-DCMAKE_BUILD_TYPE=Release"]
    project.edit(1)
    project.run([CMAKE, "-S", ".", "-B", "out", "-G", "Ninja", *finding])
    stem = "kernpack-build/kernels/Release/demo"
    command = [CMAKE, "--build", "out", "-j", "1", "--target", f"{stem}.cpp"]

    def results():
        return [(project.folder / f"out/{stem}.{end}").read_bytes() for end in ("kernpack", "cpp")]

    project.run(command)
    expected = {1: results()}
    project.edit(2)
    project.run(command, kind)
    expected[2], steps = results(), project.steps()
    assert expected[1] != expected[2]
    assert {"rename kernels.hpp", "rename demo.cpp"} & set(steps) and "run cicc" in steps
    for number, step in enumerate(steps, 1):
        value = 2 - number % 2
        project.edit(value)
        project.run(command, kind, number)
        assert results()[0] in (expected[1][0], expected[2][0]), step
        project.run(command)
        assert results() == expected[value], step
    print(len(steps), "steps")


def cmake_recovers_from_a_full_disk_at_any_step(project):
    cmake_recovers(project, "full")


def cmake_recovers_from_a_kill_at_any_step(project):
    cmake_recovers(project, "kill")


def a_stale_handle_in_the_cache_is_only_a_miss(project):
    project.edit(1)
    project.run(BUILD_COMMAND)
    command = [KERNPACK, "link", "demo.kernpack", "fill", "--device", "10.0", "-o", "linked"]
    linked, seen = project.folder / "linked", set()
    for warm in (False, True):
        project.run(command, "stale", watched="cache")
        expected, steps = linked.read_bytes(), project.steps()
        seen |= {step.split()[0] for step in steps}
        for number, step in enumerate(steps, 1):
            if not warm:
                shutil.rmtree(project.folder / "cache", ignore_errors=True)
            linked.unlink()
            status, output = project.run(command, "stale", number, "cache")
            assert status == 0 and linked.read_bytes() == expected, (step, output)
        project.run(command)
    assert seen == {"mkdir", "flock", "write", "rename", "pread"}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        globals()[NAME](Project(Path(scratch).resolve()))
