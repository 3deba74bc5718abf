"""What a newcomer tries works, or says what would."""
import json
import re
import shlex

from harness import PATIENCE_S
from repos import Repo


def test_every_duration_flag_takes_units(kolu):
    terminal = kolu.shell()
    for timeout, least_ms in (("30", 30), ("30ms", 30), ("1s", 1000)):
        waited = kolu.json("wait", terminal, "--until", "exit", "--timeout", timeout, status=2)
        assert least_ms <= waited["elapsedMs"] + 1 < 25_000
    kolu("wait", terminal, "--until", "idle:1", "--settled", "1ms", "--timeout", "1h")
    kolu("debrief", terminal, "--quiet", "2m", "--timeout", "1ms", status=2)
    assert kolu("exec", terminal, "--timeout", "5m", "--", "echo", "hi") == "hi\n"
    assert "no agent" in kolu.refusal("ask", terminal, "--timeout", "60s", "hi")
