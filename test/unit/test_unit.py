"""Each cmocka program, as one test."""
import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / os.environ.get("KOLU_BUILD", "build")


@pytest.mark.core
@pytest.mark.parametrize("name", sorted(source.stem for source in HERE.glob("*_test.c")))
def test_unit(name, tmp_path):
    assert subprocess.run([BUILD / "test" / name], cwd=tmp_path, timeout=300).returncode == 0
