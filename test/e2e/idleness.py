"""Seeing that processes do not wake."""
import time
from pathlib import Path

import pytest

from harness import UNDER_TSAN, until


def until_none_wakes(pids, seconds):
    if UNDER_TSAN:
        pytest.skip("the sanitizer's own thread wakes")

    def switches():
        return [line for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()
                for line in (task / "status").read_text().splitlines() if "ctxt_switches" in line]

    def silent():
        try:
            before = switches()
            time.sleep(seconds)  # the length of the observation
            return before and switches() == before
        except OSError:  # a thread has just ended
            return False
    until(silent)
