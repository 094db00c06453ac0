import os
import sys
from pathlib import Path

import pytest

import kernpack

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("KERNPACK_TEST_BUILD", ROOT / "build"))
FIXTURE = Path(os.environ.get("KERNPACK_TEST_FIXTURE", BUILD / "tests/fixture/generated"))


def pytest_configure():
    """Puts another Triton first, here and in the builds that the tests start."""
    if folder := os.environ.get("KERNPACK_TEST_TRITON"):
        if not Path(folder, "triton").is_dir():
            pytest.exit(f"there is no Triton in {folder}", returncode=77)
        sys.path.insert(0, folder)
        os.environ["PYTHONPATH"] = os.pathsep.join([folder, os.environ.get("PYTHONPATH", "")])


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["KERNPACK_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build_folder():
    return BUILD


@pytest.fixture(scope="session")
def fixture_folder():
    return FIXTURE


@pytest.fixture
def calls():
    return kernpack.open(FIXTURE / "calls.kernpack")
