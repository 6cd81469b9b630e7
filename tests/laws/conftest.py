import zlib

import numpy as np
import pytest

from tests.laws import world


@pytest.fixture(scope="session")
def room(tmp_path_factory):
    folder = tmp_path_factory.mktemp("room")
    world.build(folder)
    return folder


@pytest.fixture(autouse=True)
def in_the_room(room, monkeypatch):
    """The tests share these files, so they write theirs under `tmp_path`."""
    monkeypatch.chdir(room)


@pytest.fixture
def rng(request):
    """Each case draws its own numbers, and the same ones on every run."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
