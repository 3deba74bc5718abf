"""docs/fleet.md, as it stands, with the real agents. KOLU_TEST_ROUNDS repeats it."""
import os
import re

import pytest

from fleet_guide import MEANINGS, follow_guide
from standins import KINDS


@pytest.mark.parametrize("attempt", range(int(os.environ["KOLU_TEST_ROUNDS"])))
@pytest.mark.parametrize("name", KINDS)
def test_the_guides_examples_work(kolu, agents, name, attempt):
    agents.model.meanings = MEANINGS
    if name == "opencode":  # two that both create its database may fail
        kolu("kill", agents.start(name))
    output = follow_guide(kolu, agents, agents.project, name)
    assert re.search(r"^parser asks: .*>> ?parser\.c.*\n  1\. ", output, re.M), output
