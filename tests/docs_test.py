"""Runs the manual: the tutorial's files and commands, and the references' examples.

Takes the kernpack program, its build folder, a C++ compiler, nvcc and CUDA's include folder.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
KERNPACK, BUILD, CXX, NVCC, CUDA_INCLUDE = sys.argv[1:]
ARGUMENTS = (
    "unsigned tiles, int queries, kernpack::Stream stream, const float* data, const float* query_data,"
    "const unsigned* mask, int rows, int dim, int k, float* best_distances, int* best_rows"
)


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run(folder, *command):
    environment = {
        **os.environ,
        "PATH": f"{Path(KERNPACK).parent}:{Path(NVCC).parent}:{os.environ['PATH']}",
        "kernpack_DIR": BUILD,
        "KERNPACK_CACHE_DIR": str(folder / "cache"),
    }
    subprocess.run(command, cwd=folder, env=environment, check=True)


def test_the_tutorial_and_the_command_line_examples_run(folder):
    files = re.findall(
        r"`(\S+)`:\n```\w+\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL
    )
    assert len(files) == 5
    for name, text in files:
        (folder / name).write_text(text)
    for script in blocks("docs/tutorial.md", "sh") + blocks("docs/command-line.md", "sh"):
        run(folder, "bash", "-ec", script)


def test_the_runtimes_examples_compile(folder):
    snippets = blocks("README.md", "cpp") + blocks("docs/runtime.md", "cpp")
    assert len(snippets) > 4
    text = "".join(f"void f{i}({ARGUMENTS}) {{\n{code}}}\n" for i, code in enumerate(snippets))
    (folder / "all.cpp").write_text("#include <search/kernels.hpp>\n" + text)
    header = next(Path(BUILD, "examples/search").rglob("search/kernels.hpp"))
    includes = [f"-I{each}" for each in (header.parents[1], ROOT / "runtime/include", CUDA_INCLUDE)]
    run(folder, CXX, "-std=c++20", "-fsyntax-only", *includes, "all.cpp")
    (folder / "all.cu").write_text("".join(blocks("docs/runtime.md", "cuda")))
    run(folder, NVCC, "-rdc=true", "-ptx", *includes, "all.cu")


def test_every_link_between_pages_leads_somewhere(_):
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]
                assert anchor in slugs, (page, anchor)


if __name__ == "__main__":
    for name, test in list(globals().items()):
        if name.startswith("test_"):
            with tempfile.TemporaryDirectory() as scratch:
                test(Path(scratch))
            print("passed", name)
