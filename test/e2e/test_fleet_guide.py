"""docs/fleet.md with the stand-ins."""
import pytest

from fleet_guide import MEANINGS, SCRIPT, follow_guide
from standins import KINDS, Standins


@pytest.mark.parametrize("name", KINDS)
def test_the_guides_examples_work(kolu, name):
    project = kolu.home / "project"
    project.mkdir()
    script = SCRIPT
    for prompt, word in MEANINGS.items():
        script = script.replace(prompt, f"{prompt} {word}")
    follow_guide(kolu, Standins(kolu), project, name, script)
