"""Runs clang-tidy on each C++ file of the project that some build folder compiles.

Takes clang-tidy, the clang++ of the same release or an empty name, and the folders.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

COSTLY_HEADERS = ("format_generated.h", "nlohmann/json.hpp", "gmock/gmock.h")


def sources_of(entry):
    """A unity build's entry stands for one for each file that it includes."""
    file = entry["file"]
    if "/Unity/" not in file:
        return [entry]
    return [
        {**entry, "file": each, "command": entry["command"].replace(f"-c {file}", f"-c {each}")}
        for each in re.findall(r'#include "(.*)"', Path(file).read_text())
    ]


def own_entries(folders):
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
    return list(entries.values())


def share_costly_headers(entries, clang, folder, pool):
    """Precompiles them once for the files that include the same ones and have the same flags."""

    def kind_of(entry):
        words = shlex.split(entry["command"])
        command = (clang, *words[1 : words.index("-o")], "-w")
        scan = [*command, "-M", entry["file"]]
        listing = subprocess.run(scan, capture_output=True, text=True, check=False).stdout
        return command, tuple(name for name in COSTLY_HEADERS if name in listing)

    users = defaultdict(list)
    for entry, kind in zip(entries, pool.map(kind_of, entries), strict=True):
        users[kind].append(entry)

    def share(number, kind):
        command, names = kind
        if not names or len(users[kind]) < 3:
            return
        header, output = Path(folder, f"{number}.hpp"), f"{folder}/{number}.pch"
        header.write_text("".join(f"#include <{name}>\n" for name in names))
        subprocess.run([*command, "-fpch-instantiate-templates", header, "-o", output], check=True)
        for entry in users[kind]:
            entry["command"] += f" -include-pch {shlex.quote(output)}"

    list(pool.map(share, range(len(users)), users))


def main(tidy, clang, *folders):
    entries = own_entries(folders)
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        if clang:
            share_costly_headers(entries, clang, database, pool)
        Path(database, "compile_commands.json").write_text(json.dumps(entries))
        command = [tidy, "-p", database, "--quiet", "--extra-arg=-Wno-error"]

        def passes(file):
            result = subprocess.run([*command, file], capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
            return result.returncode == 0

        results = list(pool.map(passes, [entry["file"] for entry in entries]))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
