import socket

import pytest

if [name for _, name in socket.if_nameindex()] != ["lo"]:
    pytest.exit("real agents run only without a network: use `make test-agents` or test/agents/run", 2)

from rig import Rig  # noqa: E402


@pytest.fixture
def agents(kolu):
    rig = Rig(kolu)
    yield rig
    rig.close()
