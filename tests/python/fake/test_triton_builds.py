"""Building Triton sources: what the manifest may say, errors, rebuilds and `init`."""

import os
import re
import shutil
import subprocess
import sys
import venv

import pytest
import yaml
from fake_arrays import Array

import kernpack
from kernpack._build import PROGRAM

pytest.importorskip("triton")
SOURCE = """import triton
import triton.language as tl
from helpers import places

LIMIT = 3

@triton.jit
def broken(x):
    return x + tl.arange(0, 3)

@triton.jit
def fill(out, n, SIZE: tl.constexpr, WRONG: tl.constexpr = False):
    i = places(SIZE)
    tl.store(out + i, broken(i) if WRONG else i, i < n)

@triton.heuristics({"SIZE": lambda args: args["out"].shape[0]})
@triton.jit
def sized(out, n, SIZE: tl.constexpr):
    tl.store(out + places(SIZE), n)

@triton.autotune([triton.Config({"SIZE": 32}), triton.Config({"SIZE": 64}, pre_hook=print)], [])
@triton.jit
def tuned(out, n: tl.int32, SIZE: tl.constexpr):
    tl.store(out + places(SIZE), n)

@triton.jit
def unassembled(out, n, SIZE: tl.constexpr):
    tl.store(out, tl.inline_asm_elementwise("nonsense $0;", "=r,r", [n], tl.int32, False, 1))

@triton.heuristics({"SIZE": lambda args: 3 if args["n"] < 4 else 4})
@triton.jit
def uneven(out, n, SIZE: tl.constexpr):
    tl.store(out + places(SIZE), n)

@triton.jit
def particular(out, n, SIZE: tl.constexpr):
    tl.static_assert(n.type == tl.int32 and out.type.element_ty == tl.int32)

@triton.jit
def narrow(out, n: tl.int16, SIZE: tl.constexpr):
    tl.store(out + places(SIZE), n)
"""
KERNEL = {
    "sources": "k.py",
    "language": "triton",
    "entry": "fill",
    "signature": "void(int* out, int n)",
    "constexpr": {"SIZE": 64},
    "specialize": [],
}


@pytest.fixture
def folder(root, tmp_path):
    (tmp_path / "k.py").write_text(SOURCE)
    shutil.copy(root / "tests/python/triton/helpers.py", tmp_path)
    return tmp_path


def write(folder, axes=None, **keys):
    kernel = {key: value for key, value in (KERNEL | keys).items() if value is not None}
    manifest = {"package": "p", "architectures": 90, "axes": axes or {}, "kernels": {"k": kernel}}
    (folder / "k.yaml").write_text(yaml.safe_dump(manifest, sort_keys=False))
    return folder / "k.yaml"


def program(folder, *words, python=sys.executable, **environment):
    done = subprocess.run(
        [PROGRAM, *words, "--python", python],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    return done.returncode, done.stderr


def build(folder, **options):
    return program(folder, "build", "k.yaml", "-o", "p.kernpack", **options)


@pytest.mark.parametrize(
    ("keys", "line", "cause"),
    [
        ({"entry": "fil"}, "entry", "did you mean 'fill'"),
        ({"signature": "void(int*)"}, "signature", r"k.py:12: that takes 2 arguments \(out, n\)"),
        ({"signature": "void(int n, int* out)"}, "signature", "'n' is its parameter 2, not 1"),
        ({"signature": "void(int*, int, int SIZE)"}, "signature", "'SIZE' is a constant there"),
        ({"signature": "void(void* out, int n)"}, "signature", "no type like that of 'out'"),
        ({"signature": "void(const int*, int)"}, "entry", "k.py:14: .*store to a constant pointer"),
        ({"entry": "tuned", "signature": "void(int*, long)"}, "signature", "'n' is i32 there"),
        (
            {"entry": "narrow", "signature": "void(int*, unsigned short)"},
            "signature",
            "is i16 there",
        ),
        ({"constexpr": None}, "entry", "`constexpr` lacks 'SIZE'"),
        ({"constexpr": {"SIZ": 64}}, "SIZ", "no parameter .* are: SIZE, WRONG"),
        ({"constexpr": {"SIZE": "LIMIT"}}, "LIMIT", r"write \(LIMIT\) for the source's value"),
        ({"entry": "sized", "constexpr": None}, "entry", "heuristic for 'SIZE' .* into 'out'"),
        ({"entry": "uneven", "constexpr": None}, "entry", "helpers.py:7: .*heuristics give SIZE=3"),
        ({"entry": "tuned", "constexpr": None}, "entry", "several values for 'SIZE'"),
        ({"entry": "unassembled"}, "entry", "k.py:28: ptxas: .*nonsense"),
        ({"specialize": {"one": "out"}}, "one", "'out' is no integer argument"),
        ({"descriptors": {"out": {"block": 16}}}, "block", "needs a `shape`"),
        ({"options": {"num_warps": 3}}, "num_warps", "a power of two"),
        ({"options": {"num_warp": 4}}, "num_warp", "did you mean 'num_warps'"),
        ({"call": {"grid": 1, "block": 32}}, "grid", "Triton decides `block`"),
        ({"globals": "x"}, "globals", "can have no `globals`"),
        ({"language": None}, "constexpr", "goes with `language: triton`"),
        ({"language": None, "constexpr": None, "specialize": None}, "sources", "is Triton's"),
        ({"language": "tritn"}, "language", "did you mean 'triton'"),
        ({"sources": "k.cu"}, "language", "needs a .py source"),
    ],
)
def test_a_mistake_is_named_at_its_line(folder, keys, line, cause):
    lines = write(folder, **keys).read_text().splitlines()
    status, said = build(folder)
    found = re.search(rf"k.yaml:(\d+):\d+: error: .*{cause}", said)
    assert status == 1 and found, said
    assert line in lines[int(found[1]) - 1], said


def test_a_compile_error_names_the_variant_and_the_helpers_line(folder):
    write(folder, {"wrong": [False, True]}, constexpr={"SIZE": 64, "WRONG": "$wrong"})
    expected = (
        rf"k.yaml:11:12: error: kernel 'k' \(wrong=true\) for sm_90: {folder}/k.py:9: .*power"
    )
    assert re.search(expected, build(folder)[1])


def test_without_triton_the_error_says_what_to_install(folder):
    write(folder)
    venv.create(folder / "bare")
    said = build(folder, python=str(folder / "bare/bin/python"), PYTHONPATH="")[1]
    assert re.search(r"k.yaml:6:14: error: Triton is needed.* -m pip install 'triton>=3.6'", said)


def test_variants_share_an_interpreter_and_a_build_is_the_same_anywhere(folder, tmp_path_factory):
    with open(folder / "k.py", "a") as source:
        source.write("print('imported')\n")
    options = {"num_warps": "$warps"}
    write(folder, {"size": [32, 64], "warps": [1, 2]}, constexpr={"SIZE": "$size"}, options=options)
    other = tmp_path_factory.mktemp("other") / "a b"
    shutil.copytree(folder, other)
    assert build(folder)[1].count("imported") == 1
    assert build(other, TRITON_INTERPRET="1", TRITON_OVERRIDE_ARCH="sm80")[0] == 0
    assert (folder / "p.kernpack").read_bytes() == (other / "p.kernpack").read_bytes()
    assert not (folder / "__pycache__").exists()


def test_an_edit_of_an_imported_file_rebuilds(folder, driver):
    manifest, driver.formats = write(folder), ()
    for factor in ("SIZE +", "SIZE * 2 +"):
        text = (folder / "helpers.py").read_text()
        (folder / "helpers.py").write_text(text.replace("SIZE +", factor))
        kernpack.build(manifest, progress=False).kernel("k").launch(
            Array(64, dtype="int32"), 64, grid=1
        )
    assert driver.launches[0].code != driver.launches[1].code


def test_a_relative_pythonpath_starts_where_the_build_does(folder):
    write(folder)
    (folder / "src").mkdir()
    (folder / "helpers.py").rename(folder / "src/helpers.py")
    assert "helpers" in build(folder)[1]
    status, said = build(folder, PYTHONPATH=f"src:{os.environ.get('PYTHONPATH', '')}")
    assert status == 0, said


def test_a_relative_path_names_the_assembler(folder):
    write(folder)
    own = pytest.importorskip("triton.backends.nvidia.compiler").get_ptxas(90).path
    (folder / "ptxas").write_text(f'#!/bin/sh\necho "$@" >>"{folder}/asked"\nexec "{own}" "$@"\n')
    (folder / "ptxas").chmod(0o755)
    status, said = build(folder, TRITON_PTXAS_PATH="./ptxas", TRITON_PTXAS_BLACKWELL_PATH="./ptxas")
    assert status == 0, said
    assert "sm_90a" in (folder / "asked").read_text()


def test_constexpr_values_are_read_as_yaml_or_as_python(folder):
    meant = {
        "0x10": "16", "1e-3": "0.001", "no": "False", "On": "True", "null": "None", "None": "None",
        "none": "'none'", "places": "'places'", '""': "''", "('no')": "'no'", "(LIMIT) * 2": "6",
        "tl.float16": "tl.float16",
    }  # fmt: skip
    names = [f"V{i}" for i in range(len(meant))]
    checks = [
        f"    tl.static_assert({n} == {v})\n" for n, v in zip(names, meant.values(), strict=True)
    ]
    with open(folder / "k.py", "a") as source:
        source.write(f"@triton.jit\ndef k({': tl.constexpr, '.join(names)}):\n{''.join(checks)}")
    given = ", ".join(f"{name}: {text}" for name, text in zip(names, meant, strict=True))
    (folder / "k.yaml").write_text(
        "package: p\narchitectures: 90\nkernels:\n  k:\n    sources: k.py\n    language: triton\n"
        f"    signature: void()\n    constexpr: {{{given}}}\n"
    )
    assert build(folder)[0] == 0


def test_the_package_has_each_generation_by_default_and_may_give_options(folder):
    manifest = yaml.safe_load(write(folder, call={"grid": 1}).read_text())
    del manifest["architectures"]
    (folder / "k.yaml").write_text(yaml.safe_dump(manifest | {"options": {"num_warps": 2}}))
    assert build(folder)[0] == 0
    for device in ("8.9", "9.0", "10.0", "12.0"):
        words = ["explain", "p.kernpack", "k", "--device", device, "--size", "n=1"]
        assert b" 64 x 1 x 1" in subprocess.check_output([PROGRAM, *words], cwd=folder)


def test_a_case_in_cpp_takes_the_same_parameters(folder):
    (folder / "k.cu").write_text(
        "#include <cuda_fp16.h>\n__global__ void fill(__half* out, __half n) { *out = n; }"
    )
    write(
        folder,
        {"way": ["triton", "cpp"]},
        entry="tuned",
        signature="void(__half* out, __half n)",
        prelink="all",
        call={"grid": 1, "block": 32, "choose": "way"},
        cases=[{"when": {"way": "cpp"}, "sources": "k.cu", "entry": "fill"}],
    )
    (folder / "k.py").write_text(SOURCE.replace("n: tl.int32", "n"))
    status, said = build(folder)
    assert status == 0, said


def test_a_function_that_cannot_take_none_or_a_constant_one_gets_the_argument(folder, driver):
    arrays = {"out": {"shape": [8], "strides": ["n"], "optional": True}}
    manifest = write(
        folder, entry="particular", specialize=None, call={"grid": 1, "arrays": arrays}
    )
    driver.formats = ("P", "i")
    kernpack.build(manifest, progress=False).k(None, n=1)
    assert driver.last.values == [0, 1]


def test_the_released_keys_still_build(root, folder):
    manifest = root / "tests/compatibility/specialized.yaml"
    assert program(folder, "build", manifest, "-o", "p.kernpack")[0] == 0


def test_a_source_that_asks_about_its_device_is_told_of_the_target(folder):
    (folder / "torch").mkdir()
    (folder / "torch/__init__.py").write_text(
        "class cuda:\n"
        "    is_available = device_count = current_device = get_device_name = None\n"
        "    get_device_capability = get_device_properties = None\n"
    )
    with open(folder / "k.py", "a") as source:
        source.write(
            "import torch\n"
            "print(torch.cuda.get_device_capability(0), tl.target_info.current_target().arch)\n"
        )
    write(folder)
    assert "(8, 6) 86" in program(folder, "build", "k.yaml", "--arch=86", "-o", "p.kernpack")[1]


def test_a_hook_that_will_not_run_is_a_warning(folder):
    write(folder, entry="tuned")
    status, said = build(folder)
    assert status == 0 and "warning: the `pre_hook`" in said


def test_a_call_passes_over_a_variant_that_outgrows_the_device(root, folder):
    shutil.copy(root / "manifests/triton/matmul.py", folder / "k.py")
    write(
        folder,
        {"stages": [9, 2]},
        entry="matmul",
        signature="void(__half* a, __half* b, __half* c, int m, int n, int k)",
        constexpr={"BLOCK_M": 32, "BLOCK_N": 32, "BLOCK_K": 128},
        options={"num_stages": "$stages"},
        specialize={"aligned": [*"abcnk"], "required": True},
        call={"grid": 1, "choose": "stages"},
    )
    assert program(folder, "build", "k.yaml", "--arch=80", "-o", "p.kernpack")[0] == 0
    for device, stages in (("8.0", 9), ("8.6", 2)):
        words = ["explain", "p.kernpack", "k", "--device", device, "--size", "n=16", "k=16"]
        assert f"stages={stages}" in subprocess.check_output([PROGRAM, *words], cwd=folder).decode()


def test_init_takes_the_configurations_from_the_decorator(root, folder):
    shutil.copy(root / "tests/python/triton/features.py", folder)
    assert program(folder, "init", "features.py", "--arch=90", "-o", "k.yaml")[0] == 0
    draft = yaml.safe_load((folder / "k.yaml").read_text())
    assert draft["axes"]["config"] == {
        "c0": {"size": 512, "num_warps": 2},
        "c1": {"size": 1024, "num_warps": 8},
    }
    add = draft["kernels"]["add"]
    assert add["signature"] == "void($T* x, $T* bias, $T* out, int n)"
    assert (add["constexpr"]["SIZE"], add["options"]["num_warps"]) == ("$size", "$num_warps")
    assert "double real, __half half" in draft["kernels"]["numbers"]["signature"]
    assert not {"places", "relu"} & set(draft["kernels"])
    (folder / "k.yaml").write_text(yaml.safe_dump(draft | {"kernels": {"add": add}}))
    assert build(folder)[0] == 0
