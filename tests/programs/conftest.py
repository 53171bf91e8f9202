import os
from pathlib import Path

import pytest
from programs import generate


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def gauge(tmp_path_factory):
    """A 4 4 4 8 field in an ILDG file."""
    return generate(tmp_path_factory.mktemp("gauge") / "links.lime", "4 4 4 8")


@pytest.fixture(scope="session")
def shared():
    if not os.environ.get("QUIVER_SHARED"):
        pytest.skip("QUIVER_SHARED is not set")
    return Path(os.environ["QUIVER_SHARED"])
