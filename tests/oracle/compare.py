"""Builds generated programs as plain CUDA and with kernpack, and compares their results.

Without --runner the PTX of both is interpreted, which covers the LTO form and needs no GPU. With
it, the programs that pass that step also run on the GPU, in each of their forms.
"""

import argparse
import collections
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from programs import WORDS, generate
from ptx_machine import Fault, Library, Memory

# What kernpack says where it cannot tell whether a result will be right.
DOUBTS = "may be written through a pointer|if it never changes|may pass the address"


def run(folder, *command, check=True):
    environment = os.environ | {"KERNPACK_CACHE_SIZE": "0"}
    result = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    if check and result.returncode != 0:
        raise Fault(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
    return result


def interpret(program, ptx_of):
    """Kernels whose links give the same PTX share a library."""
    memory, libraries, of_kernel = Memory(), {}, {}
    out = memory.allocate(1024)
    for kernel in program.requests:
        ptx = ptx_of(kernel)
        if ptx not in libraries:
            libraries[ptx] = Library(ptx, memory)
        of_kernel[kernel] = libraries[ptx]
        for name in program.constants.get(kernel, []):
            memory.store(of_kernel[kernel].named(name), 4, 1234)
    for kernel in program.launches:
        of_kernel[kernel].launch(kernel, out)
    return " ".join(str(memory.load(out + 4 * i, 4)) for i in range(WORDS))


def results_of(program, folder, options):
    """Plain CUDA's result, and then kernpack's in each way that it is run."""
    nvcc = [options.nvcc, "-std=c++17", "-w", "-rdc=true", f"-arch=sm_{options.arch}", "plain.cu"]
    run(folder, *nvcc, "-ptx")
    requests = {
        kernel: [kernel, *(f"{axis}={value}" for axis, value in values.items())]
        for kernel, values in program.requests.items()
    }

    def linked_ptx(kernel):
        link = [options.kernpack, "link", "p.kernpack", *requests[kernel], "--emit", "ptx"]
        run(folder, *link, "--device", options.arch, "-o", "linked.ptx")
        return (folder / "linked.ptx").read_text()

    expected = interpret(program, lambda _: (folder / "plain.ptx").read_text())
    results = {"plain": expected, "lto": interpret(program, linked_ptx)}
    # A call that LTO has lost could hang a GPU, and has raised a Fault by now.
    if options.runner:
        run(folder, *nvcc, "-o", "plain")
        results["plain on the GPU"] = run(folder, "./plain").stdout.strip()
        steps = [
            f"{n} {' '.join(requests[k])}" for k, names in program.constants.items() for n in names
        ]
        steps += [f"launch {' '.join(requests[kernel])}" for kernel in program.launches]
        lines = run(folder, options.runner, "p.kernpack", ",".join(program.forms), *steps).stdout
        for line in lines.splitlines():
            way, _, words = line.partition(": ")
            results[f"{way} on the GPU"] = words.strip()
    return results


def verdict_for(seed, options):
    program = generate(seed)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.keep, str(seed)) if options.keep else Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in program.files.items():
            (folder / name).write_text(text)
        build = [options.kernpack, "build", "m.yaml", "-o", "p.kernpack", "--nvcc", options.nvcc]
        built = run(folder, *build, "--arch", options.arch, "-j1", check=False)
        if built.returncode != 0:
            error = re.search(r"^m\.yaml:\d+:\d+: error: (.*)", built.stderr, re.MULTILINE)
            # An error of nvcc's would mean that the program was no valid one.
            if not error or built.returncode != 1 or "\n  | " in built.stderr:
                return "failed", built.stderr
            return "refused", re.sub(
                r"(the module of )?kernel '\w+'|slot '\w+'|'[^']*'", "_", error[1]
            )[:70]
        try:
            results = results_of(program, folder, options)
        except Fault as fault:
            return "failed", f"{fault}\n{built.stderr}"
        if len(set(results.values())) == 1:
            return "agreed", ""
        return "warned of" if re.search(DOUBTS, built.stderr) else "failed", str(results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernpack", type=os.path.abspath, required=True)
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--runner", type=os.path.abspath, help="the program oracle_runner")
    parser.add_argument("--arch", default="90")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--keep", help="a folder in which the programs stay")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    counts, refusals = collections.Counter(), collections.Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        verdicts = pool.map(partial(verdict_for, options=options), seeds)
        for seed, (verdict, detail) in zip(seeds, verdicts, strict=True):
            counts[verdict] += 1
            if verdict == "refused":
                refusals[detail] += 1
            elif verdict != "agreed":
                print(f"seed {seed} {verdict}: {detail}", flush=True)
    for reason, count in refusals.most_common():
        print(f"{count:5} refused: {reason}")
    print(
        ", ".join(f"{counts[each]} {each}" for each in ("agreed", "refused", "warned of", "failed"))
    )
    # Refusing everything must not pass.
    return 1 if counts["failed"] or counts["agreed"] <= counts["refused"] else 0


if __name__ == "__main__":
    sys.exit(main())
