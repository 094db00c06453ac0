"""Results that are kept in the repository."""

import json
import runpy

import pytest


@pytest.fixture
def stored(root):
    return root / "tests/compatibility"


def built_without_warnings(shell, manifest):
    output = shell.kernpack("build", manifest, "-o", "built.kernpack")
    listed = json.loads(shell.kernpack("list", "built.kernpack", "--json"))
    if listed["toolkit"] != "13.0":
        pytest.skip("the results were measured with CUDA 13.0")
    assert "warning" not in output
    return [table for kernel in listed["kernels"] for table in kernel["tables"]]


def test_a_user_of_the_released_interface_still_works(simulated, stored, monkeypatch):
    monkeypatch.delenv("FAKE_DEVICE_NAME")
    runpy.run_path(str(stored / "tuned_user.py"))["use"](simulated.kernpack, simulated.folder)


def test_released_results_do_not_go_stale(simulated, stored):
    assert built_without_warnings(simulated, stored / "tuned.yaml")


def test_ops_ships_fresh_results_for_an_h100(simulated, root):
    tables = built_without_warnings(simulated, root / "manifests/ops/ops.yaml")
    assert {table["device"] for table in tables} == {"9.0 NVIDIA H100 80GB HBM3"}
    assert {" ".join(table["call"].split()[:2]) for table in tables} == {
        f"ops.{kernel} type={dtype}"
        for kernel in ("rms_norm", "softmax", "activate", "matvec")
        for dtype in ("f32", "f16", "bf16")
    }
