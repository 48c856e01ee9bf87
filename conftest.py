"""Fixtures shared by the tests and the benchmarks."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets. A test that asks for it is skipped where it is absent."""
    folder = Path(os.environ.get("FTPL_DATA", Path(__file__).parent.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set FTPL_DATA to their folder")
    return folder
