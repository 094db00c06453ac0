"""The manifest's `tuning`: tables in the package, prelinked winners, and results that go stale."""

import json

import pytest

SOURCE = """
namespace tuning {
template <int Items> __device__ float step() { return 1; }
template <> __device__ float step<2>() { return STEP; }
template <class T, int Block, int Items>
__global__ void shift(const T* x, T* out, int, int width, long long pitch) {
  for (int i = threadIdx.x; i < width; i += Block)
    out[blockIdx.x * width + i] = x[blockIdx.x * pitch + i] + step<Items>();
}
}
"""
MANIFEST = """
package: own
architectures: 75
forms: lto
axes: {block: [128, 32], items: [4, 2]}
kernels:
  shift:
    sources: own.cuh
    entry: tuning::shift<float, $block, $items>
    signature: void(const float* x, float* out, int rows, int width, long long pitch)
    call:
      arrays: {x: {shape: [rows, width], strides: [pitch, 1]}, out: [rows, width]}
      grid: rows
      block: $block
      choose: [block, items]
"""
TUNED = MANIFEST + "tuning: t.tuning\n"


def build(shell, manifest, source=SOURCE, step="1", **options):
    (shell.folder / "own.yaml").write_text(manifest)
    (shell.folder / "own.cuh").write_text(source.replace("STEP", step))
    shell.package = shell.folder / "own.kernpack"
    return shell.kernpack("build", "own.yaml", "-o", shell.package, **options)


def explain(shell, sizes):
    return shell.explain(f"shift --size {sizes}", KERNPACK_TUNING="")


@pytest.fixture
def tuned(simulated):
    build(simulated, MANIFEST)
    simulated.tune("shift --size rows=1,400 --size width=128")
    return simulated


def test_the_package_ships_its_table_and_its_winners(tuned):
    # None of this changes a variant's code.
    other = (
        TUNED.replace("lto", "ptx")
        .replace("    call:", "    unit_size: 1\n    call:")
        .replace("32]", "32, 64]")
    )
    assert "warning" not in build(tuned, other, f"// New.\n__device__ int unused;\n{SOURCE}")
    served = tuned.serve("shift:1,128", "shift:400,128", KERNPACK_NO_LINK=1, KERNPACK_CACHE_SIZE=0)
    assert "'32', 'items': '2'} the table for 9.0 Model A in the package chose it" in served
    assert "'32', 'items': '4'} the table" in served
    (table,) = json.loads(tuned.kernpack("list", tuned.package, "--json"))["kernels"][0]["tables"]
    assert (table["call"], table["device"]) == ("own.shift", "9.0 Model A")
    tuned.kernpack("verify", tuned.package)

    # A site's file comes first, unless the package knows the model better.
    tuned.results = tuned.folder / "site.tuning"
    tuned.tune("shift --size rows=1 --size width=256", FAKE_DEVICE_NAME="Model B")
    assert "in the package" in tuned.explain("shift --size rows=1 width=256")
    assert "site.tuning chose it" in tuned.explain(
        "shift --size rows=1 width=256", FAKE_DEVICE_NAME="Model C"
    )
    tuned.tune("")
    assert "chosen block=64 items=2" in tuned.explain("shift --size rows=1 width=256")


def test_an_edit_voids_only_the_variants_that_it_reaches(tuned):
    output = build(tuned, TUNED, step="1 + threadIdx.z")
    assert (
        "own.yaml:16:9: warning: own.shift has changed since it was tuned for 9.0 Model A" in output
    )
    assert "leaves out block=128 items=2; block=32 items=2\n" in output
    assert "chosen block=32 items=4" in explain(tuned, "rows=1 width=128")

    tuned.serve("shift:1,128")
    stale = tuned.explain("shift --size rows=1 width=128")
    assert "has changed since it was tuned" in stale
    assert "chosen block=128 items=4" in stale
    tuned.tune("")
    assert len(tuned.lines("variant")) == 4
    assert "chosen block=32 items=2" in tuned.explain("shift --size rows=1 width=128")


def test_a_stale_default_keeps_its_calls(simulated):
    manifest = MANIFEST.replace("[4, 2]", "[2, 1]").replace("[block, items]", "[items, block]")
    manifest += "      requires: width % $items == 0\n"
    build(simulated, manifest)
    simulated.tune("shift --size rows=1 width=128")
    output = build(simulated, manifest + "tuning: t.tuning\n", step="1 + threadIdx.z")
    assert "the default runs, since that is among block=128 items=2; block=32 items=2\n" in output
    assert "chosen block=128 items=2" in explain(simulated, "rows=1 width=128")
    assert "chosen block=32 items=1" in explain(simulated, "rows=1 width=127")


def test_results_do_not_serve_the_code_of_another_architecture(tuned):
    output = build(tuned, TUNED.replace("architectures: 75", "architectures: [75, 90]"))
    assert "in every variant. Tune it again" in output
    assert "tuned for" not in tuned.kernpack("list", tuned.package)


def test_a_winner_must_meet_what_is_required_now(tuned):
    rule = '      requires: "$block != 32 || width % 64 == 0"\n'
    assert "warning" not in build(tuned, MANIFEST + rule + "tuning: [t.tuning]\n")
    assert "chosen block=32" in explain(tuned, "rows=1 width=128")
    refused = explain(tuned, "rows=1 width=130")
    assert "chosen block=128 items=4" in refused
    assert "cannot take this call" in refused


def test_a_kernel_that_has_gained_state_is_refused(tuned):
    source = "__device__ int calls;\n" + SOURCE
    output = build(tuned, TUNED, source, step="++calls", status=1)
    assert "own.yaml:16:9: error: kernel 'shift' of package 'own' keeps state" in output


def test_a_damaged_or_missing_file_stops_the_build_at_its_line(simulated):
    (simulated.folder / "own.cuh").write_text("")
    (simulated.folder / "own.yaml").write_text(TUNED)
    assert "own.yaml:16:9: error: " in simulated.kernpack("check", "own.yaml", status=1)
    simulated.results.write_text("# Fine.\r\n\r\n<<<<<<< HEAD\r\n")
    assert "t.tuning:3:1: error: this line is damaged" in simulated.kernpack(
        "check", "own.yaml", status=1
    )
