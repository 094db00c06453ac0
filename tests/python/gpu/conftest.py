import pytest

import kernpack


@pytest.fixture(scope="session")
def ops(root):
    return kernpack.build(root / "manifests/ops/ops.yaml", progress=False)
