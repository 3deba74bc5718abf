"""storm.py with the stand-ins. KOLU_TEST_PROMPTS=2000 is the full trial, and KOLU_TEST_SEED chooses another."""
import os

from standins import KINDS, Standins
from storm import Storm


def test_no_prompt_is_lost_doubled_or_misattributed_in_a_storm(kolu):
    storm = Storm(kolu, Standins(kolu), list(KINDS) * 3, int(os.environ.get("KOLU_TEST_SEED", 1)))
    storm.run(int(os.environ.get("KOLU_TEST_PROMPTS", 240)))
