"""supervising.py with the stand-ins."""
import pytest

from standins import Standins
from supervising import *  # noqa: F401,F403


@pytest.fixture
def agents(kolu):
    with open(kolu.home / ".bashrc", "a") as bashrc:
        bashrc.write("export STANDIN_BLINK=1\n")
    return Standins(kolu)
