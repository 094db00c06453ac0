"""Runs clang-tidy on each C++ file of the project that some build folder compiles."""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def sources_of(entry):
    """A unity build's entry stands for one for each file that it includes."""
    file = entry["file"]
    if "/Unity/" not in file:
        return [entry]
    return [
        {**entry, "file": each, "command": entry["command"].replace(f"-c {file}", f"-c {each}")}
        for each in re.findall(r'#include "(.*)"', Path(file).read_text())
    ]


def main(tidy, *folders):
    listing = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], text=True)
    own = {str(Path(name).resolve()) for name in listing.splitlines()}
    entries = {}
    for folder in folders:
        commands = json.loads(Path(folder, "compile_commands.json").read_text())
        for entry in [each for command in commands for each in sources_of(command)]:
            # clang cannot read GCC's precompiled headers, and knows few of its optimisations.
            for foreign in (r"-include \S*cmake_pch\S*", r" -f(?!sanitize|no-rtti)\S+"):
                entry["command"] = re.sub(foreign, "", entry["command"])
            # The examples' kernels are listed too, for editors.
            if entry["file"] in own and not entry["file"].endswith((".cu", ".cuh")):
                entries.setdefault(entry["file"], entry)
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(entries.values())))
        command = [tidy, "-p", database, "--quiet", "--extra-arg=-Wno-error"]

        def passes(file):
            result = subprocess.run([*command, file], capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
            return result.returncode == 0

        results = list(pool.map(passes, entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
