import os

# Before numpy loads: the tests already run in parallel.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The workers keep freed memory, rather than ask the system for it again in each test.
os.environ.setdefault("MALLOC_TOP_PAD_", str(64 << 20))
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(32 << 20))

import gc
import shutil
from pathlib import Path

import hypothesis
import numpy as np
import pytest

from tests.support import SAMPLE

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("POSEBENCH_FUZZ_EXAMPLES", 100)),
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes a whole file, and all that need a browser, so that fixtures are shared."""
    for item in items:
        group = "browser" if "browser" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_collection_finish():
    """Else the garbage collector walks through all the modules and tests again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def real():
    if "POSEBENCH_REAL_DATA" not in os.environ:
        pytest.skip("POSEBENCH_REAL_DATA does not name the folder of real data")
    return Path(os.environ["POSEBENCH_REAL_DATA"]).resolve()


@pytest.fixture
def sample(tmp_path, monkeypatch):
    """The working directory is a copy of the sample data."""
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
