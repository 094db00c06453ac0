"""A user of the Python package. `empty` makes an array of a shape and a dtype on the GPU."""

from pathlib import Path

import kernpack
import kernpack.stubs


def use(empty):
    package = kernpack.open(Path(__file__).with_name("calling.kernpack"))
    assert (package.name, package.kernels) == ("calling", ["fill", "first_column"])
    assert package.axes("fill") == {"type": ["f32", "i32"], "step": ["4", "1"]}
    assert "first_column" in kernpack.stubs.generate(kernpack.Package(package.path))

    out = empty((8,), "float32")
    assert package.fill(out, 1.0, count=8, type="f32", step=1, stream=0) is out
    assert package.call("fill", {"type": "f32"}, step=4, slots={}, form=None)(out=out) is out
    assert package.first_column({"values": empty((3, 5), "float32")}).shape == (3,)
    choice = package.fill.choice(empty((7,), "int32"))
    assert (choice.grid, choice.block, choice.shared_memory) == ((1, 1, 1), (64, 1, 1), 4)
    assert (choice.values["type"], choice.cluster, bool(choice.reason)) == ("i32", None, True)

    kernel = package.kernel("fill", type="f32", step=4, instant_start=False)
    kernpack.prefetch([kernel, choice.kernel]).wait()
    kernel.preload()
    kernel.launch(out, 8, 0.5, grid=(1, 1), block=2, shared_memory=0, cluster=None, stream=None)
    kernel.check()
    package.check()
    assert kernel.constant("bytes") == kernel.constant("bytes", "8.0") == 16
    assert kernel.choice().architecture == "80" and kernel.link_for("8.0")
    assert kernel.attributes().max_block_size > 0 and kernel.occupancy(32) > 0
    try:
        package.fill(empty((2, 4), "float32"))
    except kernpack.ArgumentError as error:
        assert isinstance(error, kernpack.Error) and error.code == "invalid_argument"
    else:
        raise AssertionError("a wrong shape was taken")
