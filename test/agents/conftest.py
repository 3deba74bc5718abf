import socket

import pytest

if [name for _, name in socket.if_nameindex()] != ["lo"]:
    pytest.exit("real agents run only without a network: use `make test-agents` or test/agents/run", 2)

from harness import Kolu  # noqa: E402
from rig import Rig  # noqa: E402


@pytest.fixture
def kolu(tmp_path):
    instance = Kolu(tmp_path)
    yield instance
    instance.close()


@pytest.fixture
def agents(kolu):
    rig = Rig(kolu)
    yield rig
    rig.close()
