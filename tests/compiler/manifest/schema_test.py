"""The JSON Schema accepts what the parser accepts, and has the same keys at every level."""

import copy
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import jsonschema
import yaml

ROOT = Path(__file__).resolve().parents[3]
SCHEMA = json.loads((ROOT / "docs/manifest.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
BASE = {
    "package": "p",
    "axes": {"n": [1, 2]},
    "options": {},
    "kernels": {
        "k": {
            "sources": "k.cu",
            "uses": "s",
            "call": {"grid": 1, "block": 1, "arrays": {"x": {"shape": 1}}},
            "cases": [{"when": {"n": 1}}],
        }
    },
    "slots": {
        "s": {"function": "f", "signature": "void()", "impl": "g", "cases": [{"when": {"n": 1}}]}
    },
}


def parse(manifest):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "m.yaml")
        file.write_text(manifest if isinstance(manifest, str) else yaml.safe_dump(manifest))
        shutil.copy(ROOT / "manifests/ops/ops.tuning", folder)
        return subprocess.run(
            [sys.argv[1], "check", file], capture_output=True, text=True, check=False
        )


def changed(path, value):
    manifest = node = copy.deepcopy(BASE)
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    return manifest


def test_the_projects_manifests_and_those_of_the_docs_pass_both():
    texts = [
        path.read_text()
        for path in [*ROOT.glob("manifests/*/*.yaml"), *ROOT.glob("tests/fixture/*.yaml")]
    ]
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        texts += re.findall(r"```yaml\n(package:.*?)```", page.read_text(), re.DOTALL)
    assert len(texts) > 8
    for text in texts:
        VALIDATOR.validate(yaml.safe_load(text))
        assert parse(text).returncode == 0, text


def test_each_level_has_the_parsers_keys():
    levels = {
        "options": ["options"],
        "kernel": ["kernels", "k"],
        "slot": ["slots", "s"],
        "call": ["kernels", "k", "call"],
        "array": ["kernels", "k", "call", "arrays", "x"],
        "kernel_case": ["kernels", "k", "cases", 0],
        "slot_case": ["slots", "s", "cases", 0],
        "": [],
    }
    for name, path in levels.items():
        manifest = changed([*path, "unheard_of"], 1)
        keys = re.search(r"Valid: (.*)", parse(manifest).stderr).group(1).split(", ")
        assert sorted(keys) == sorted(
            (SCHEMA["definitions"][name] if name else SCHEMA)["properties"]
        ), name
        assert not VALIDATOR.is_valid(manifest), name


def test_values_get_the_same_verdict():
    kernel = ["kernels", "k"]
    samples = [
        (["package"], "my-lib", False),
        (["forms"], "lto", True),
        (["forms"], ["sass"], False),
        (["forms"], [], False),
        ([*kernel, "forms"], ["lto", "native"], True),
        (["slots", "s", "forms"], "lto", False),
        (["architectures"], [8.6, "90a", "sm_120", "all-major"], True),
        (["architectures"], "hopper", False),
        (["axes", "n"], [], False),
        (["axes", "m"], [1.5], False),
        (["axes", "m"], {"a": {"T": "int", "v": [1]}}, True),
        (["options", "opt"], 4, False),
        (["options", "ftz"], "on", True),
        (["options", "ftz"], "maybe", False),
        (["options", "defines"], ["A", "B=1"], True),
        (["options", "max_registers"], 8, False),
        ([*kernel, "options"], {"opt": "$n"}, True),
        ([*kernel, "unit_size"], 0, False),
        ([*kernel, "prelink"], "all", True),
        ([*kernel, "prelink"], "some", False),
        ([*kernel, "exclude"], {"n": [1]}, True),
        ([*kernel, "cases"], [{}], False),
        ([*kernel, "body"], "b", False),
        ([*kernel, "constants"], {"a": 1, "b": "sizeof(int)"}, True),
        ([*kernel, "constants"], {"a-b": 1}, False),
        ([*kernel, "call", "grid"], [2, "$n"], True),
        ([*kernel, "call", "grid"], 1.5, False),
        ([*kernel, "call", "arrays", "x"], [], True),
        (["slots", "s", "open"], "yes", True),
        (["x-anchors"], [1], True),
    ]
    for path, value, valid in samples:
        manifest = changed(path, value)
        assert (VALIDATOR.is_valid(manifest), parse(manifest).returncode == 0) == (valid, valid), (
            path,
            value,
        )


if __name__ == "__main__":
    for name, test in list(globals().items()):
        if name.startswith("test_"):
            test()
            print("passed", name)
