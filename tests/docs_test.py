"""Runs the manual's files, commands and snippets.

Takes a test's name, kernpack's build folder, CMake, a C++ compiler, nvcc and CUDA's include folder.
Exit status 77 means skipped.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NAME, BUILD, CMAKE, CXX, NVCC, CUDA_INCLUDE = sys.argv[1:]
PYTHON = ROOT / ".deps/python/bin/python"
COMPILE = [CXX, "-std=c++20", "-fsyntax-only", f"-I{ROOT}/runtime/include", "-I."]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def write(name, text):
    Path(name).write_text(text)


def write_named_files(page):
    files = re.findall(r"`(\S+)`:\n```\w+\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    for name, text in files:
        write(name, text)
    return len(files)


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def shell(script):
    return run("bash", "-ec", script)


def skip(reason):
    print("skipped:", reason)
    sys.exit(77)


def the_readme_gives_a_kernel():
    assert write_named_files("README.md") == 2
    include, launch = blocks("README.md", "cpp")[0].split("\n", 1)
    write(
        "main.cpp",
        f"{include}\nvoid f(int n, float* x, float* y, kernpack::Stream stream) {{{launch}}}\nint main() {{}}",
    )
    head = "cmake_minimum_required(VERSION 3.25)\nproject(app CXX)\nadd_executable(app main.cpp)\n"
    write("CMakeLists.txt", head + blocks("README.md", "cmake")[0])
    shell("cmake -B build && cmake --build build && build/app")
    # The others need a wheel or a GPU.
    lines = "".join(blocks("README.md", "sh")).splitlines()
    tried = [line for line in lines if line.startswith(("kernpack build", "kernpack compare"))]
    assert len(tried) == 2 and "saxpy" in shell("\n".join(tried))
    commands = re.findall(r"\./dev (\w+)", (ROOT / "README.md").read_text())
    assert set(commands) <= set(re.findall(r"^  (\w+)", run(ROOT / "dev", "help"), re.MULTILINE))


def the_tutorial_and_the_command_line_examples_run():
    assert write_named_files("docs/tutorial.md") == 5
    for script in blocks("docs/tutorial.md", "sh") + blocks("docs/command-line.md", "sh"):
        shell(script)


def a_header_librarys_launcher_needs_no_nvcc():
    assert write_named_files("docs/migrating.md") == 3
    assert "type=u8 lanes=16" in shell(blocks("docs/migrating.md", "sh")[0])
    write("main.cpp", '#include "kernels.hpp"\nauto kernel = paged::clear<float>();')
    run(*COMPILE, "main.cpp")


def the_runtimes_examples_compile():
    arguments = """unsigned tiles, int queries, kernpack::Stream stream, const float* data,
        const float* query_data, const unsigned* mask, int rows, int dim, int k,
        float* best_distances, int* best_rows"""
    snippets = blocks("docs/runtime.md", "cpp")
    assert len(snippets) > 4
    text = "".join(f"void f{i}({arguments}) {{\n{code}}}\n" for i, code in enumerate(snippets))
    write("all.cpp", "#include <search/kernels.hpp>\n" + text)
    header = next(Path(BUILD, "examples/search").rglob("search/kernels.hpp"))
    run(*COMPILE, f"-I{header.parents[1]}", f"-I{CUDA_INCLUDE}", "all.cpp")
    write("all.cu", "".join(blocks("docs/runtime.md", "cuda")))
    run(NVCC, "-rdc=true", "-ptx", f"-I{ROOT}/runtime/include", "all.cu")


def the_examples_of_calls_run():
    assert write_named_files("docs/calls.md") == 2
    printed = shell(blocks("docs/calls.md", "sh")[0])
    assert " ".join(blocks("docs/calls.md", "text")[0].split()) in " ".join(printed.split())
    head = "(kernpack::Stream stream, const float* x, float* out, int count)"
    snippets = blocks("docs/calls.md", "cpp")
    text = "".join(f"void f{i}{head} {{\n{code}}}\n" for i, code in enumerate(snippets))
    write("all.cpp", '#include "kernels.hpp"\n' + text)
    run(*COMPILE, "all.cpp")


def write_small_search():
    """What the CMake snippets take for granted."""
    write(
        "search.yaml",
        """package: search
forms: lto
axes: {type: {f32: {T: float}}}
kernels: {scan: {sources: scan.cu, entry: scan<$T>}}""",
    )
    write("scan.cu", "template <class T> __global__ void scan(T*) {}")
    write("main.cpp", "int main() {}")
    return "add_library(my_library SHARED main.cpp)\n"


def the_cmake_references_examples_build():
    snippets = blocks("docs/cmake.md", "cmake")
    synopses = [text for text in snippets if "<name>" in text]
    first, *rest = [text for text in snippets if text not in synopses]
    tables = """add_custom_command(OUTPUT table.h COMMAND ${CMAKE_COMMAND} -E touch table.h)
add_custom_target(make_table)
add_library(tables INTERFACE)
"""
    write("CMakeLists.txt", first + write_small_search() + tables + "".join(rest))
    if not shutil.which("ccache"):
        skip("there is no ccache")
    shell(
        blocks("docs/cmake.md", "sh")[0] + "cmake --build build; cmake --install build --prefix out"
    )
    assert Path("out/include/search/kernels.hpp").exists()
    consumer = (ROOT / "tests/compatibility/project/CMakeLists.txt").read_text()
    assert len(synopses) == 4
    for text in synopses:
        call = re.search(rf"^{text.split('(')[0]}\((.*?)\)", consumer, re.MULTILINE | re.DOTALL)
        assert set(re.findall("[A-Z_]{3,}", text)) == set(re.findall("[A-Z_]{3,}", call[1])), text


def the_deployment_examples_run():
    head = "cmake_minimum_required(VERSION 3.25)\nproject(app CXX)\nfind_package(kernpack)\n"
    write(
        "CMakeLists.txt",
        head + write_small_search() + "".join(blocks("docs/deployment.md", "cmake")),
    )
    shell("cmake -B build && cmake --build build && cmake --install build --prefix app")
    assert Path("build/search-sm90.kernpack").exists()
    # The other scripts build wheels, which `./dev matrix` does.
    shell("cd app/share/app\n" + blocks("docs/deployment.md", "sh")[0])
    image = blocks("docs/deployment.md", "dockerfile")[0].replace("/opt/app", f"{Path.cwd()}/app")
    script = image.replace("ENV ", "export ").replace("RUN ", "")
    shell(
        script + "kernpack link app/share/app/search.kernpack scan type=f32 --device 8.0 -o linked"
    )


def the_ir_and_python_examples_run():
    toolkit = Path(NVCC).resolve().parents[1]
    clang = shutil.which("clang-22")
    if not (clang and PYTHON.exists() and Path(BUILD, "bin/kernpack-ir").exists()):
        skip("these need kernpack-ir, clang 22 and numba-cuda")
    os.symlink(clang, "clang")
    write("metric.cu", "__device__ float hellinger(float a, float b) { return a * b; }")
    shell(f"export CUDA={toolkit} PATH=.:$PATH\n" + "".join(blocks("docs/ir-and-python.md", "sh")))
    assert "metric_slot" in Path("out.ptx").read_text()
    write("metric.py", blocks("docs/ir-and-python.md", "python")[0])
    write(
        "k.cu",
        'extern "C" __device__ float f(float, float, float);\n__global__ void k(float* p) { *p = f(p[0], p[1], p[2]); }',
    )
    write(
        "m.yaml",
        """package: p
forms: lto
kernels: {k: {sources: k.cu, uses: f}}
slots: {f: {sources: metric.py, function: f, signature: 'float(float, float, float)', impl: hellinger}}""",
    )
    run("kernpack", "build", "m.yaml", "-o", "p", "--python", PYTHON)
    assert "sqrt" in shell("kernpack link p k --device 9.0 --emit ptx -o /dev/stdout")


def the_triton_example_runs():
    if not PYTHON.exists():
        skip("this needs Triton")
    assert write_named_files("docs/triton.md") == 2
    printed = shell(f"PATH={PYTHON.parent}:$PATH\n" + blocks("docs/triton.md", "sh")[0])
    assert " ".join(blocks("docs/triton.md", "text")[0].split()) in " ".join(printed.split()), (
        printed
    )
    head = "void f(kernpack::Stream stream, const float* x, const float* y, float* out, int n)"
    launch = re.search(r"`(demo::add\(.*?)`", (ROOT / "docs/triton.md").read_text())[1]
    call = blocks("docs/triton.md", "cpp")[0]
    write("all.cpp", f'#include "kernels.hpp"\n{head} {{\n{call}{launch};\n}}\n')
    run(*COMPILE, "all.cpp")


def every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]
                assert anchor in slugs, (page, anchor)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        folders = [f"{BUILD}/bin", Path(CMAKE).parent, Path(NVCC).parent, os.environ["PATH"]]
        os.environ.update(
            PATH=":".join(map(str, folders)),
            CXX=CXX,
            CUDACXX=NVCC,
            kernpack_DIR=BUILD,
            KERNPACK_CACHE_DIR=f"{scratch}/cache",
            CCACHE_DIR=f"{scratch}/ccache",
        )
        globals()[NAME]()
