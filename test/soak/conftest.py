import sys
from contextlib import closing
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import Kolu  # noqa: E402


@pytest.fixture
def kolu(tmp_path):
    with closing(Kolu(tmp_path)) as instance:
        yield instance
