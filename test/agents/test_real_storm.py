"""test/e2e/storm.py with the real agents."""
from standins import KINDS
from storm import Storm


def test_no_prompt_is_lost_doubled_or_misattributed_in_a_storm(kolu, agents):
    agents.trust(*(agents.project / str(number) for number in range(len(KINDS))))
    Storm(kolu, agents, list(KINDS), seed=1).run(200)
